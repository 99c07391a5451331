// Package memory refuses work that needs more memory than the process can have. Go cannot recover from a failed
// allocation, so the size must be checked before it is asked for.
package memory

import (
	"fmt"
	"math"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// Error says that some work needs more memory than there is. Both sizes are in bytes.
type Error struct{ Needed, Available float64 }

func (e *Error) Error() string {
	return fmt.Sprintf("needs %s of memory, and this machine allows %s", size(e.Needed), size(e.Available))
}

// Check returns an [*Error] if bytes exceeds the least of the machine's memory, the limit of the process's container
// and the limit on its address space. The count is a float64 so that a product of sizes cannot overflow. The message
// lacks a subject, for the caller to supply: fmt.Errorf("a table of %d rows %w", rows, err).
func Check(bytes float64) error {
	if bytes <= available() {
		return nil
	}
	return &Error{Needed: bytes, Available: available()}
}

var available = sync.OnceValue(func() float64 {
	least := float64(math.MaxInt)
	for _, limit := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup, fromAddressSpace} {
		if bytes, err := limit(); err == nil {
			least = min(least, float64(bytes))
		}
	}
	return least
})

// size writes a number of bytes for a person to read.
func size(bytes float64) string {
	for _, unit := range []string{"bytes", "kB", "MB", "GB", "TB"} {
		if bytes < 999.5 {
			return fmt.Sprintf("%.3g %s", bytes, unit)
		}
		bytes /= 1000
	}
	return fmt.Sprintf("%.3g PB", bytes)
}
