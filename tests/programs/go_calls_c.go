// Spends CPU time in C that a goroutine has called.
package main

// #include <time.h>
// __attribute__((noinline)) void spin_in_c(void) {
// 	for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;)
// 		for (volatile int i = 0; i < 20000; i++) {}
// }
import "C"

//go:noinline
func callC() { C.spin_in_c() }

func main() { callC() }
