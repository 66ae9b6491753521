// Linked in place of Go's runtime, this has the real linker's tables in a few kilobytes.
// It is never run.
package runtime

import _ "unsafe"

type moduledata struct{ words [80]uintptr }

var firstmoduledata moduledata
var total int

//go:linkname morestack_noctxt
func morestack_noctxt() {}

func twice(value int) int {
	total++
	return 2 * value
}

func step(value int) int { return twice(value) + twice(total) }

//go:linkname work work
func work(depth int) int {
	if depth == 0 {
		return 0
	}
	return step(depth) + work(depth-1)
}

//go:linkname start
func start() { total = work(3) }
