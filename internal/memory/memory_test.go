package memory

import (
	"errors"
	"math"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

func TestCheckRefusesOnlyWhatCannotFit(t *testing.T) {
	if err := Check(1e6); err != nil {
		t.Errorf("a megabyte: %v", err)
	}
	for _, bytes := range []float64{2.5e15, math.Inf(1), math.NaN()} {
		if _, ok := errors.AsType[*Error](Check(bytes)); !ok {
			t.Errorf("%g bytes were allowed", bytes)
		}
	}
}

func TestErrorGivesBothSizes(t *testing.T) {
	got := (&Error{Needed: 2.5e12, Available: 999.9e6}).Error()
	if want := "needs 2.5 TB of memory, and this machine allows 1 GB"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// The test runs itself again under a limit of 3 GB on its address space.
func TestCheckHonoursTheAddressSpaceLimit(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux enforces ulimit -v")
	}
	if os.Getenv("ENSEMBLE_TEST_LIMITED") != "" {
		if Check(3e9) == nil || Check(1e8) != nil {
			t.Fatalf("%s are allowed under a limit of 3 GB", size(available()))
		}
		return
	}
	again := exec.Command("sh", "-c", `ulimit -v 2929687 && exec "$0" -test.run "$1"`, os.Args[0], t.Name())
	again.Env = append(os.Environ(), "ENSEMBLE_TEST_LIMITED=1")
	if out, err := again.CombinedOutput(); err != nil || !strings.Contains(string(out), "PASS") {
		t.Errorf("%v: %s", err, out)
	}
}
