// Spends CPU time in C that a goroutine has called.
package main

// #include <time.h>
// __attribute__((noinline)) void spin_in_c(void) {
// 	for (clock_t end = clock() + CLOCKS_PER_SEC / 20; clock() < end;)
// 		for (volatile int i = 0; i < 20000; i++) {}
// }
import "C"
import "os"

//go:noinline
func callC() { C.spin_in_c() }

func main() {
	if os.Getenv("AWAIT_START") != "" {
		os.Stdout.WriteString("ready\n")
		os.Stdin.Read(make([]byte, 1))
	}
	callC()
}
