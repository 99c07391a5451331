package cli

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/ensemble/model/table"
)

// TestTutorial follows the tutorial. A block that starts with a file's name is saved, each command is run, and each
// line of a text block must be in the latest command's output, with numbers to within 3%.
func TestTutorial(t *testing.T) {
	blocks := tutorialBlocks(t)
	data, err := os.ReadFile("../../docs/plants.csv")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	mustWrite(t, "plants.csv", string(data))
	output := string(data)
	for _, block := range blocks {
		language, name, text := block[1], block[2], block[3]
		if name != "" {
			mustWrite(t, name, text)
			continue
		}
		for line := range strings.Lines(text) {
			if language == "sh" {
				output = mustRun(t, strings.TrimPrefix(line, "ensemble "))
			} else if !slices.ContainsFunc(strings.Split(output, "\n"), func(got string) bool { return alike(got, line) }) {
				t.Errorf("no line is like %q in:\n%s", line, output)
			}
		}
	}
}

// tutorialBlocks gives, for each fenced block, all of it, its language, any file's name and its text.
func tutorialBlocks(t *testing.T) [][]string {
	t.Helper()
	page, err := os.ReadFile("../../docs/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	fenced := regexp.MustCompile("(?s)```(\\w+)\n(?:# (\\S+)\n)?(.*?)```")
	blocks := fenced.FindAllStringSubmatch(strings.ReplaceAll(string(page), "\r", ""), -1)
	if len(blocks) == 0 {
		t.Fatal("the tutorial has no blocks")
	}
	return blocks
}

func TestTutorialModelsDoNotDependOnUnits(t *testing.T) {
	const factor, offset = 1000, 2500
	summaryOf := func(text string, factor, offset float64) fitSummary {
		data, err := table.Load("../../docs/plants.csv", table.Options{})
		if err != nil {
			t.Fatal(err)
		}
		heights, _ := data.Column("height")
		floats.Scale(factor, heights.Values)
		floats.AddConst(offset, heights.Values)
		path := filepath.Join(t.TempDir(), "m")
		mustWrite(t, path+".star", text)
		if err := table.Save(path+".csv", data); err != nil {
			t.Fatal(err)
		}
		mustRun(t, fmt.Sprintf("fit %[1]s.star %[1]s.csv --out %[1]s.fit", path))
		var s fitSummary
		if err := json.Unmarshal([]byte(mustRun(t, "summary --json "+path+".fit")), &s); err != nil {
			t.Fatal(err)
		}
		if s.Conflicts != nil {
			t.Errorf("it reports %v", s.Conflicts)
		}
		return s
	}
	for _, block := range tutorialBlocks(t) {
		if block[1] != "python" {
			continue
		}
		cm, other := summaryOf(block[3], 1, 0), summaryOf(block[3], factor, offset)
		for name, back := range map[string]func(float64) float64{
			"base":  func(x float64) float64 { return (x - offset) / factor },
			"slope": func(x float64) float64 { return x / factor },
			"noise": func(x float64) float64 { return x - math.Log(factor) },
		} {
			want, got := cm.Nodes[name], other.Nodes[name]
			gap := max(math.Abs(back(got.Lower[0])-want.Lower[0]), math.Abs(back(got.Upper[0])-want.Upper[0]))
			if !(gap < 1e-3*want.SD[0]) {
				t.Errorf("%s: the interval of %s moves by %v", block[2], name, gap)
			}
		}
	}
}

func alike(got, shown string) bool {
	words := func(line string) []string { return strings.Fields(strings.ReplaceAll(line, ",", " ")) }
	return slices.EqualFunc(words(got), words(shown), func(a, b string) bool {
		x, errX := strconv.ParseFloat(a, 64)
		y, errY := strconv.ParseFloat(b, 64)
		return a == b || errX == nil && errY == nil && math.Abs(x-y) <= 0.03*math.Abs(y)
	})
}
