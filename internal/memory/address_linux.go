package memory

import (
	"fmt"
	"os"
	"syscall"
)

// fromAddressSpace returns how much data fits under the limit of `ulimit -v`. The Go runtime reserves over a
// gigabyte of addresses that never hold data, and they count against that limit.
func fromAddressSpace() (uint64, error) {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_AS, &limit); err != nil {
		return 0, err
	}
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return 0, err
	}
	var mapped, resident, shared, text, unused, data uint64 // in pages; see proc_pid_statm(5)
	if _, err := fmt.Sscan(string(statm), &mapped, &resident, &shared, &text, &unused, &data); err != nil {
		return 0, err
	}
	reserved := (mapped - data) * uint64(os.Getpagesize())
	return limit.Cur - min(limit.Cur, reserved), nil
}
