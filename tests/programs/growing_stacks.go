// Goroutines whose stacks grow and move inside functions, which also panic and recover.
package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"runtime"
)

const goroutines, depth = 8, 200

//go:noinline
func descend(left int) int {
	var ballast [64]int
	ballast[left%64] = left
	if left == 1 {
		runtime.Gosched()
		return 1
	}
	return descend(left-1) + ballast[left%64]
}

// Its frame is so large that the stack check has two branches.
//
//go:noinline
func huge(index int) int {
	var ballast [8192]int
	ballast[index] = index
	return descend(depth) + ballast[index/2]
}

//go:noinline
func panics(values []int, index int) int {
	return values[index]
}

//go:noinline
func recovers(index int) (result int) {
	defer func() { recover() }()
	return panics([]int{1, 2, 3, 4}, index)
}

func main() {
	results := make(chan int)
	for i := 0; i < goroutines; i++ {
		go func(i int) { results <- huge(i) + recovers(i) + int(sha256.Sum256(nil)[0]) }(i)
	}
	total := 0
	for i := 0; i < goroutines; i++ {
		total += <-results
	}
	fmt.Println(total)
	os.Exit(3)
}
