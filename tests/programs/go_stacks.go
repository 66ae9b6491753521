// Spends CPU time in goroutines, and in each way that the runtime leaves their stacks.
package main

import (
	"runtime"
	"sync"
	"syscall"
	"time"
)

var kept []byte

//go:noinline
func compute() {
	for i := 0; i < 20000; i++ {
	}
}

//go:noinline
func allocate() { kept = make([]byte, 1<<16) }

//go:noinline
func yield() { runtime.Gosched() }

//go:noinline
func recurse(depth int) int {
	if depth == 0 {
		return 0
	}
	return recurse(depth-1) + 1
}

//go:noinline
func grow() {
	done := make(chan int)
	go func() { done <- recurse(300) }()
	<-done
}

func main() {
	for _, work := range []func(){compute, allocate, yield, grow} {
		var group sync.WaitGroup
		group.Add(1)
		go repeat(work, &group)
		group.Wait()
	}
}

func repeat(work func(), group *sync.WaitGroup) {
	for end := cpuTime() + 150*time.Millisecond; cpuTime() < end; {
		for i := 0; i < 100; i++ {
			work()
			time.Now()
		}
	}
	group.Done()
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
