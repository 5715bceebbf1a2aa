// Package abi gives the generated bindings, and the host, memory that the collector leaves alone while they
// hold only its address.
package abi

import (
	"runtime"
	"unsafe"
)

// How much the host may allocate between two collections.
const collectAfter = 4 << 20

var (
	started   bool
	hostPins  runtime.Pinner
	hostBytes uintptr

	// The WASI adapter takes its stack and its state, 64 KiB each, before Go has a heap, and keeps them.
	early     [(128<<10)/8 + 8]uint64
	earlyUsed uintptr
)

func init() {
	started = true
}

// Allocate returns size bytes, aligned for any WIT type, that stay until pinner unpins them.
func Allocate(pinner *runtime.Pinner, size, _ uintptr) unsafe.Pointer {
	block := unsafe.Pointer(unsafe.SliceData(make([]uint64, size/8+1)))
	pinner.Pin(block)
	return block
}

// Unpin leaves what the host has allocated to the collector. Each export calls it, once it has its arguments.
func Unpin() {
	hostPins.Unpin()
	// Allocating in realloc never starts a collection, so an app that allocates little itself would only grow.
	if hostBytes > collectAfter {
		hostBytes = 0
		runtime.GC()
	}
}

//go:wasmexport cabi_realloc
func realloc(old unsafe.Pointer, oldSize, align, size uintptr) unsafe.Pointer {
	if !started {
		earlyUsed += (size + 7) / 8
		return unsafe.Pointer(&early[uintptr(len(early))-earlyUsed])
	}
	// A component that calls an import from here traps. So no collection may start, and the allocator, which
	// reads the clock when the heap grows, must be given the time as it last was.
	procPin()
	pauseClock(true)
	block := Allocate(&hostPins, size, align)
	pauseClock(false)
	procUnpin()
	copy(unsafe.Slice((*byte)(block), size), unsafe.Slice((*byte)(old), oldSize))
	hostBytes += size
	return block
}

//go:linkname procPin runtime.procPin
func procPin() int

//go:linkname procUnpin runtime.procUnpin
func procUnpin()

//go:wasmimport wasi_snapshot_preview1 adapter_monotonic_clock_set_paused
func pauseClock(paused bool)
