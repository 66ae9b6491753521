// Everyday calls of Go's standard library, with the protocol of call_cases.h.
// They go through variables, so that none is inlined.
package main

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"math"
	"net/url"
	"os"
	"path"
	"regexp"
	"runtime"
	"runtime/debug"
	"sort"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const batches, callsABatch = 15, 1000

var (
	text    = "the quick brown fox jumps over the lazy dog"
	data    = []byte(text)
	numbers = []int{1, 2, 3, 4, 5, 6, 7, 8}
	word    = regexp.MustCompile("f.x")
	buffer  bytes.Buffer
)

func call0[R any](f func() R) func()                     { return func() { f() } }
func call1[A, R any](f func(A) R, a A) func()            { return func() { f(a) } }
func call2[A, B, R any](f func(A, B) R, a A, b B) func() { return func() { f(a, b) } }
func try1[A, R, E any](f func(A) (R, E), a A) func()     { return func() { f(a) } }

var sortInts, sprintf, parseFloat, write = sort.Ints, fmt.Sprintf, strconv.ParseFloat, (*bytes.Buffer).Write

var cases = []struct {
	symbol string
	run    func()
}{
	{"strconv.Atoi", try1(strconv.Atoi, "123456")},
	{"strconv.FormatInt", call2(strconv.FormatInt, 123456, 10)},
	{"strconv.ParseFloat", func() { parseFloat("3.25e2", 64) }},
	{"strings.Index", call2(strings.Index, text, "lazy")},
	{"strings.ToUpper", call1(strings.ToUpper, text)},
	{"strings.Fields", call1(strings.Fields, text)},
	{"strings.TrimSpace", call1(strings.TrimSpace, text)},
	{"strings.EqualFold", call2(strings.EqualFold, text, text)},
	{"bytes.(*Buffer).Write", func() { buffer.Reset(); write(&buffer, data) }},
	{"fmt.Sprintf", func() { sprintf("%d", 123456) }},
	{"sort.Ints", func() { sortInts(numbers) }},
	{"math.Pow", call2(math.Pow, 1.5, 2.5)},
	{"time.Now", call0(time.Now)},
	{"path.Clean", call1(path.Clean, "/usr/../usr/share")},
	{"unicode/utf8.ValidString", call1(utf8.ValidString, text)},
	{"encoding/hex.EncodeToString", call1(hex.EncodeToString, data)},
	{"encoding/json.Marshal", try1(json.Marshal, any(numbers))},
	{"hash/crc32.ChecksumIEEE", call1(crc32.ChecksumIEEE, data)},
	{"crypto/sha256.Sum256", call1(sha256.Sum256, data)},
	{"net/url.Parse", try1(url.Parse, "/search?q=fox")},
	{"regexp.(*Regexp).MatchString", call2((*regexp.Regexp).MatchString, word, text)},
}

func bestNs(run func()) float64 {
	best := time.Hour
	for batch := 0; batch < batches; batch++ {
		start := time.Now()
		for call := 0; call < callsABatch; call++ {
			run()
		}
		if took := time.Since(start); took < best {
			best = took
		}
	}
	return float64(best) / callsABatch
}

func main() {
	// A peer's return probes survive only while the stack stays where it is.
	runtime.LockOSThread()
	debug.SetGCPercent(-1)
	lines := bufio.NewScanner(os.Stdin)
	for _, each := range cases {
		if len(os.Args) < 2 {
			fmt.Println("go_calls", each.symbol)
		}
		for len(os.Args) > 1 && os.Args[1] == each.symbol && lines.Scan() {
			fmt.Printf("%.1f\n", bestNs(each.run))
		}
	}
}
