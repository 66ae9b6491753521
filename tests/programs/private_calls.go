// As private_calls.c. Each method is called directly, and all but the first in one more way.
package main

import (
	"fmt"
	"os"
	"reflect"
)

const rounds = 16

type counter struct{ sum int }

//go:noinline
func grow(depth int) int {
	var room [128]int
	if depth > 0 {
		room[depth%128] = grow(depth - 1)
	}
	return room[depth%128] + 1
}

// No other function has its type, so the linker drops that.
//
//go:noinline
func (c *counter) direct(n int, _ uint16) int { return grow(n) }

//go:noinline
func (c *counter) byInterface(n int) int { return grow(n) }

//go:noinline
func (c *counter) byValue(n int) int { return grow(n) }

//go:noinline
func (c *counter) ByReflection(n int) int { return grow(n) }

var (
	shared                                   = &counter{}
	boxed  interface{ byInterface(int) int } = shared
	value                                    = (*counter).byValue
)

//go:noinline
func round(depth int, done chan int) {
	sum := shared.direct(depth, 0) + shared.byInterface(1) + shared.byValue(1) + shared.ByReflection(1)
	sum += boxed.byInterface(1) + value(shared, 1)
	reflect.ValueOf(shared).MethodByName("ByReflection").Call([]reflect.Value{reflect.ValueOf(1)})
	done <- sum
}

func main() {
	done := make(chan int)
	for i := 0; i < rounds; i++ {
		// A new goroutine's stack moves during the first call.
		go round(100+i, done)
		shared.sum += <-done
	}
	fmt.Println(shared.sum)
	os.Exit(3)
}
