// Command bench times ensemble beside its peers in one run, and prints the ratios. See docs/performance.md.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"example.com/ensemble/model/table"
)

// bench holds the places of the peers, and a folder for their input.
type bench struct {
	python, bayespy, scripts, scratch string
}

func main() {
	log.SetFlags(0)
	var b bench
	flag.StringVar(&b.python, "python", "", "a Python with JAX, NumPyro, optax and scikit-learn")
	flag.StringVar(&b.bayespy, "bayespy", "", "a Python with BayesPy")
	flag.StringVar(&b.scripts, "peers", filepath.Join("..", "shared", "peers"), "the folder of the peers' scripts")
	only := flag.String("only", "sweeps,fit,linear", "the parts to run: sweeps, fit, linear")
	firstSeed := flag.Uint64("seed", 1, "the first seed of the problems")
	flag.Parse()
	if err := b.run(strings.Split(*only, ","), *firstSeed); err != nil {
		log.Fatal(err)
	}
}

func (b bench) run(parts []string, seed uint64) (err error) {
	if b.scratch, err = os.MkdirTemp("", "ensemble-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch)
	known := map[string]func(seed uint64) error{"sweeps": b.sweeps, "fit": b.fit, "linear": b.linear}
	for _, part := range parts {
		if known[part] == nil {
			return fmt.Errorf("there is no part %q", part)
		}
		if err := known[part](seed); err != nil {
			return err
		}
		fmt.Println()
	}
	return nil
}

// peer runs a script on a table, in the place of the argument "DATA", and returns the time that it prints. Without a
// Python the time is 0.
func (b bench) peer(python, script string, data *table.Table, arguments ...string) (float64, error) {
	if python == "" {
		return 0, nil
	}
	path := filepath.Join(b.scratch, "data.csv")
	if err := table.Save(path, data); err != nil {
		return 0, err
	}
	arguments[slices.Index(arguments, "DATA")] = path
	command := exec.Command(python, append([]string{"-B", filepath.Join(b.scripts, script)}, arguments...)...)
	command.Stderr = os.Stderr
	printed, err := command.Output()
	if err != nil {
		return 0, fmt.Errorf("%s: %w", script, err)
	}
	return strconv.ParseFloat(strings.TrimSpace(string(printed)), 64)
}

// beside gives a peer's time and its ratio to ours, as two cells of a table.
func beside(theirs, ours float64) string {
	if theirs == 0 {
		return "- | -"
	}
	return fmt.Sprintf("%.3g | %.1f", theirs, theirs/ours)
}

func header(columns ...string) {
	fmt.Printf("| %s |\n|%s\n", strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
}
