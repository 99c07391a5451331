package cli

import (
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// TestTutorial follows the tutorial. A block that starts with a file's name is saved, each command is run, and each
// line of a text block must be in the latest command's output, with numbers to within 3%.
func TestTutorial(t *testing.T) {
	page, err := os.ReadFile("../../docs/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile("../../docs/plants.csv")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	mustWrite(t, "plants.csv", string(data))
	output := string(data)
	blocks := regexp.MustCompile("(?s)```(\\w+)\n(?:# (\\S+)\n)?(.*?)```").FindAllStringSubmatch(strings.ReplaceAll(string(page), "\r", ""), -1)
	if len(blocks) == 0 {
		t.Fatal("the tutorial has no blocks")
	}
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

func alike(got, shown string) bool {
	words := func(line string) []string { return strings.Fields(strings.ReplaceAll(line, ",", " ")) }
	return slices.EqualFunc(words(got), words(shown), func(a, b string) bool {
		x, errX := strconv.ParseFloat(a, 64)
		y, errY := strconv.ParseFloat(b, 64)
		return a == b || errX == nil && errY == nil && math.Abs(x-y) <= 0.03*math.Abs(y)
	})
}
