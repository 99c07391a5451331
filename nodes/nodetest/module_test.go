package nodetest_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestANodeInAnotherModule(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	sums, err := os.ReadFile(filepath.Join(root, "go.sum"))
	if err == nil {
		err = os.CopyFS(dir, os.DirFS("testdata/laplace"))
	}
	const module = "module laplace\n\ngo 1.27.0\n\nrequire example.com/ensemble v0.0.0\n\nreplace example.com/ensemble => %q\n"
	for name, text := range map[string][]byte{"go.sum": sums, "go.mod": fmt.Appendf(nil, module, root)} {
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), text, 0o600)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), "go", "test", "-mod=mod", "-vet=off", "-v", ".")
	command.Dir, command.Env = dir, append(os.Environ(), "GOPROXY=off", "GOFLAGS=", "GOWORK=off")
	if output, err := command.CombinedOutput(); err != nil || strings.Count(string(output), "--- PASS") != 2 {
		t.Fatalf("%v\n%s", err, output)
	}
}
