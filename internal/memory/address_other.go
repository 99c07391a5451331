//go:build !linux

package memory

import "github.com/KimMachineGun/automemlimit/memlimit"

// fromAddressSpace reports no limit: macOS and Windows do not enforce `ulimit -v`.
func fromAddressSpace() (uint64, error) { return 0, memlimit.ErrNoLimit }
