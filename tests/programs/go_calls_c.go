// Spends CPU time in C that a goroutine has called, or with "threads" in C that starts threads.
package main

// #include <time.h>
// __attribute__((noinline)) void spin_in_c(void) {
// 	for (clock_t end = clock() + CLOCKS_PER_SEC / 3; clock() < end;)
// 		for (volatile int i = 0; i < 20000; i++) {}
// }
import "C"
import (
	"os"
	"runtime"
)

//go:noinline
func callC() { C.spin_in_c() }

// Each goroutine ends its thread, so the runtime calls pthread_create from its own stack.
func startThreads() {
	for i := 0; i < 10000; i++ {
		done := make(chan bool)
		go func() {
			runtime.LockOSThread()
			done <- true
		}()
		<-done
	}
}

func main() {
	if len(os.Args) > 1 {
		startThreads()
		return
	}
	if os.Getenv("AWAIT_START") != "" {
		os.Stdout.WriteString("ready\n")
		os.Stdin.Read(make([]byte, 1))
	}
	callC()
}
