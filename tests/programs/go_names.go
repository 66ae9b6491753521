// Go names and arguments. Each function is called a different number of times.
package main

import (
	"fmt"
	"runtime"
)

type cart struct{ total int }

//go:noinline
func (c *cart) add(amount int) int {
	c.total += amount
	return amount * 2
}

//go:noinline
func greet(times int, name string) int { return times * len(name) }

//go:noinline
func generic[T any](value T) T { return value }

//go:noinline
func begin() { runtime.Gosched() }

//go:noinline
func end() { runtime.Gosched() }

var callers [2]uintptr

//go:noinline
func recordCallers() { runtime.Callers(2, callers[:]) }

func inner() { recordCallers() }

// Prints the offset of an inlined call, and the frames that the runtime itself finds there.
//
//go:noinline
func outer() {
	inner()
	frames := runtime.CallersFrames(callers[:])
	for range callers {
		frame, _ := frames.Next()
		fmt.Println(callers[0]-1-frame.Entry, frame.Function, frame.Line)
	}
}

func main() {
	var c cart
	done := make(chan bool)
	for i := 0; i < 3; i++ {
		c.add(1 << 33)
	}
	for i := 0; i < 5; i++ {
		greet(i, "alphabet"[:5])
	}
	for i := 0; i < 7; i++ {
		generic(i)
		generic("text")
	}
	for i := 0; i < 11; i++ {
		go func() {
			begin()
			end()
			done <- true
		}()
	}
	for i := 0; i < 11; i++ {
		<-done
	}
	outer()
}
