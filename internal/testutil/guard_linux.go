package testutil

import (
	"os"
	"syscall"
)

// Guarded returns size bytes at the start or the end of memory that has a
// forbidden page on each side, and what frees it.
func Guarded(size int, atEnd bool) (data []byte, free func()) {
	page := os.Getpagesize()
	usable := (size/page + 1) * page
	all, err := syscall.Mmap(-1, 0, usable+2*page, syscall.PROT_NONE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err == nil {
		data = all[page : page+usable]
		err = syscall.Mprotect(data, syscall.PROT_READ|syscall.PROT_WRITE)
	}
	if err != nil {
		panic(err)
	}
	if atEnd {
		data = data[usable-size:]
	}
	return data[:size:size], func() { _ = syscall.Munmap(all) }
}
