// Package shareddata finds the public data sets that tests read from the folder beside the checkout.
package shareddata

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Path returns the place of a file under ../shared/data. Without the file the test is skipped, or fails if CI=true.
func Path(t testing.TB, name string) string {
	t.Helper()
	_, source, _, _ := runtime.Caller(0)
	path := filepath.Join(filepath.Dir(source), "..", "..", "..", "shared", "data", filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal(err)
		}
		t.Skipf("needs the public data set %s in ../shared/data", name)
	}
	return path
}

// Case returns the place of a file under ../shared/cases, as [Path] does for the data sets.
func Case(t testing.TB, name string) string {
	t.Helper()
	return Path(t, "../cases/"+name)
}
