package probe

import "syscall"

// A mutant that has lost a limit may allocate without end. It should crash
// before it takes the machine with it.
func init() {
	const mostBytes = 4 << 30
	if active == 0 {
		return
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: mostBytes, Max: mostBytes}); err != nil {
		panic(err)
	}
}
