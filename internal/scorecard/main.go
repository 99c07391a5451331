// Command scorecard measures the accuracy and CPU time of a build of ensemble on simulated problems, and compares it
// with another build. See docs/performance.md.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

var (
	binary    = flag.String("binary", "", "the build to measure; by default this module's is built")
	against   = flag.String("against", "", "another build, or a .json file from -save, to compare with")
	save      = flag.String("save", "", "a .json file for the results")
	only      = flag.String("only", "", "a regular expression that selects rows by `MODEL/PROBLEM`")
	firstSeed = flag.Uint64("seed", 1, "the first seed of the problems")
	seeds     = flag.Uint64("seeds", 2, "the number of seeds")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer) error {
	selected, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "ensemble-scorecard")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	own, other, err := openBuilds(scratch)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "| Model/problem | SNR, dB | Lowest | CPU s | Gain, dB | Its standard error | Ratio of times |")
	fmt.Fprintln(out, "|---|---|---|---|---|---|---|")
	var all tally
	for _, p := range problems {
		if !selected.MatchString(p.name) {
			continue
		}
		var row tally
		for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
			ours, err := own.measure(p, seed, scratch)
			theirs, errOther := other.measure(p, seed, scratch)
			if err := errors.Join(err, errOther); err != nil {
				return fmt.Errorf("%s, seed %d: %w", p.name, seed, err)
			}
			row.add(ours, theirs)
			all.add(ours, theirs)
		}
		row.print(out, p.name)
	}
	if all.snrs == nil {
		return errors.New("-only and -seeds select no problem")
	}
	all.print(out, "all")
	if *save == "" {
		return nil
	}
	text, err := json.MarshalIndent(own.results, "", " ")
	return errors.Join(err, os.WriteFile(*save, text, 0o666))
}

// openBuilds returns the build to measure and the one to compare it with, which may have no binary or no results.
func openBuilds(scratch string) (own, other build, err error) {
	own = build{binary: *binary, results: map[string]*result{}}
	other = build{results: map[string]*result{}}
	if own.binary == "" {
		own.binary = filepath.Join(scratch, "ensemble.exe")
		compiler := exec.Command("go", "build", "-o", own.binary, "example.com/ensemble/cmd/ensemble")
		compiler.Stderr = os.Stderr
		err = compiler.Run()
	}
	if err != nil || !strings.HasSuffix(*against, ".json") {
		other.binary = *against
		return own, other, err
	}
	text, err := os.ReadFile(*against)
	if err != nil {
		return own, other, err
	}
	return own, other, json.Unmarshal(text, &other.results)
}

// tally collects one build's results, and their paired differences from another's.
type tally struct {
	snrs, seconds, gains []float64
	ourTime, theirTime   float64 // of the pairs
}

func (t *tally) add(ours, theirs *result) {
	t.snrs = append(t.snrs, ours.SNR)
	t.seconds = append(t.seconds, ours.Seconds)
	if theirs != nil {
		t.gains = append(t.gains, ours.SNR-theirs.SNR)
		t.ourTime += ours.Seconds
		t.theirTime += theirs.Seconds
	}
}

func (t *tally) print(out io.Writer, name string) {
	comparison := "- | - | -"
	if t.gains != nil {
		gain, sd := stat.MeanStdDev(t.gains, nil)
		comparison = fmt.Sprintf("%+.2f | %.2f | %.2f", gain, stat.StdErr(sd, float64(len(t.gains))),
			t.ourTime/t.theirTime)
	}
	fmt.Fprintf(out, "| %s | %.2f | %.1f | %.2f | %s |\n",
		name, stat.Mean(t.snrs, nil), floats.Min(t.snrs), stat.Mean(t.seconds, nil), comparison)
}
