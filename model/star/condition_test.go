package star_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"example.com/ensemble/model/star"
	"example.com/ensemble/model/table"
)

func TestANodeInAConditionIsAnError(t *testing.T) {
	for _, value := range []string{`column("x")`, `index("g")`, `gaussian("a", 0, 1)`, `2 * column("x") + column("y")`} {
		for _, use := range []string{
			`if n: pass`, `1 if n else 2`, `n and 1`, `n or 1`, `not n`, `bool(n)`, `[1 for i in [0] if n]`,
			`n == 1`, `1 != n`, `n == n`, `n == "a"`, `n < 1`, `0 >= n`, `n > n`, `[n] == [1]`, `{1: n} != {1: 2}`,
			`n in [0, 1]`, `n not in ("a", "b")`, `1 in [n]`, `0 in n`, `n in range(3)`, `n in {1: 2}`,
			`any([n])`, `all([1, n])`, `any(n)`, `max(n, 0)`, `min([n, n])`, `max(n)`, `sorted([n, 1])`,
			`sorted([1, 2], key = lambda i: n)`, `max(1, 2, key = lambda i: [n])`,
			`{n: 1}`, `{1: 2}[n]`, `{}.get(n)`, `{(n, 1): 1 for i in [0]}`, `dict([(n, 1)])`,
			`[0, 1].index(n)`,
		} {
			_, err := declare("n = "+value+"\n"+use+"\nobserve(\"y\", 0, 1)", sample(), star.Options{})
			if err == nil || !strings.HasPrefix(err.Error(), "m.star:2: ") || !strings.Contains(err.Error(), "row by row") {
				t.Errorf("%s for n = %s: got %v", use, value, err)
			}
		}
	}
}

// printed is what a file prints.
func printed(t *testing.T, text string) string {
	t.Helper()
	var lines []string
	o := star.Options{Print: func(line string) { lines = append(lines, line) }}
	if _, err := declare(text+"\nobserve(\"y\", 0, 1)", sample(), o); err != nil {
		t.Fatal(err)
	}
	return strings.Join(lines, "\n")
}

func TestHelpersCanStillInspectNodes(t *testing.T) {
	got := printed(t, `n = column("x")
terms = {"a": n}
print(n == None, None != n, n in [None], None in [n], [n] == [], bool([n]), "a" in terms, "b" not in terms)
print(type(n) == "node", len(index("g").labels) > 2, type(None or n), len(sorted([n, n], key = len)), type(terms.get("b", n)))`)
	if want := "False True False False False True True True\nTrue True node 2 node"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheRowWiseFormsChoose(t *testing.T) {
	fit := learn(t, `observe("y", gaussian("mu", 0, 1), 1)
a, b = gaussian("a", 7, 1), gaussian("b", 3, 1)
derived("weighted", b + (a - b) * column("M[1]"))
derived("indexed", concat(b, a)[index("M[1]")])`, sample())
	for _, name := range []string{"weighted", "indexed"} {
		for row, want := range []float64{3, 7, 3} {
			near(t, name, marginal(t, fit, name).Mean[row], want, 1e-6)
		}
	}
}

func TestAugmentedAssignmentEvaluatesItsTargetOnce(t *testing.T) {
	for op, want := range map[string]string{"*": "35", "+": "12", "-": "2", "%": "2", "//": "1", "<<": "224"} {
		got := printed(t, strings.ReplaceAll(`x, q = [1, 7], [0, 1]
x[q.pop()] @= 5
print(x, q)
def inner(grid, places):
    grid[places.pop()] += [0]
    return 5
def outer():
    grid, places = [[], [1, 7]], [0, 0, 1, 1]
    (grid[places.pop()][places.pop()]) @= inner(grid, places)
    print(grid, places)
outer()`, "@", op))
		if want := "[1, " + want + "] [0]\n[[0], [1, " + want + "]] [0]"; got != want {
			t.Errorf("%s=: got %q, want %q", op, got, want)
		}
	}
}

func TestAModelMustObserveSomething(t *testing.T) {
	empty := table.FromRows([]string{"y"}, slices.Repeat([]float64{math.NaN()}, 3))
	for text, data := range map[string]*table.Table{
		`gaussian("a", 0, 1) * column("x")`:    sample(),
		`gaussian("a", 0, 1)`:                  nil,
		`observe("y", gaussian("a", 0, 1), 1)`: empty,
	} {
		if _, err := declare(text, data, star.Options{}); err == nil || !strings.Contains(err.Error(), "observes nothing") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestAnInterruptionStopsTheFile(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	lines := 0
	_, err := declare(`for i in range(300000): print(i)`, sample(), star.Options{Context: ctx, Print: func(string) {
		lines++
		cancel()
	}})
	if !errors.Is(err, context.Canceled) || lines == 300000 {
		t.Errorf("got %v after %d lines", err, lines)
	}
}

func TestASpoiltColumnIsNotPassedOver(t *testing.T) {
	data := sample()
	data.Columns[0] = data.Columns[0].AsLabels()
	data.Columns[0].Fault = errors.New("row 3 holds a word")
	for _, text := range []string{`column_mean("x")`, `column_sd(["y", "x"])`, `column_names()`} {
		if _, err := declare(text, data, star.Options{}); !errors.Is(err, data.Columns[0].Fault) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
