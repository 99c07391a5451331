package model_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/nodes"
)

func sample() *table.Table {
	data := table.FromRows([]string{"a", "b"}, []float64{1, 2, 3, 4, 5, 6})
	data.Columns = append(data.Columns, table.Column{Name: "site", Text: []string{"north", "east", "north"}})
	return data
}

func unit(g *model.Graph) model.Law { return nodes.Gaussian(g.Const(0), g.SD(1)) }

func TestFaultsNameTheNode(t *testing.T) {
	for want, build := range map[string]func(g *model.Graph){
		`node "mu": another node has this name`: func(g *model.Graph) {
			g.Latent("mu", unit(g))
			g.Latent("mu", unit(g))
		},
		`node "x": its shape is (rows x 2), but its inputs give (3)`: func(g *model.Graph) {
			g.Observe("x", nodes.Gaussian(g.Latent("mu", unit(g), model.Global(3)), g.SD(1)), "a", "b")
		},
		`node "p": a cycle needs a delay: p <- q <- p`: func(g *model.Graph) {
			p := g.Latent("p", nodes.Gaussian(g.Ref("q"), g.SD(1)))
			g.Latent("q", nodes.Gaussian(p, g.SD(1)))
		},
		`node "loop": a cycle needs a latent or observed node`: func(g *model.Graph) {
			nodes.Sum(nodes.Delay(g.Ref("loop"), 1), g.Columns("a")).As("loop")
		},
		`node "nobody": no node has this name`: func(g *model.Graph) {
			g.Latent("p", nodes.Gaussian(g.Ref("nobody"), g.SD(1)))
		},
		`node "c": the data have no column "c"`: func(g *model.Graph) { g.Observe("c", unit(g)) },
		`node "site": column "site" holds text`: func(g *model.Graph) { g.Observe("site", unit(g)) },
		`node "h": an input of shape (rows x 2) needs weights of shape (2 x outputs), not (3 x 4)`: func(g *model.Graph) {
			nodes.Linear(g.Columns("a", "b"), g.Latent("w", unit(g), model.Global(3, 4))).As("h")
		},
		`node "mu": its shape is (scalar), but its inputs give (rows)`: func(g *model.Graph) {
			g.Latent("mu", nodes.Gaussian(g.Columns("a"), g.SD(1)), model.Global())
		},
		`node "effect" has the shape (3), but column "site" has 2 groups`: func(g *model.Graph) {
			nodes.Gather(g.Latent("effect", unit(g), model.Global(3)), g.Index("site"))
		},
		`node "huge": the shape (1099511627776 x 1099511627776) has more than`: func(g *model.Graph) {
			g.Latent("huge", unit(g), model.Global(1<<40, 1<<40))
		},
		`a standard deviation must be positive, not -1`: func(g *model.Graph) { g.SD(-1) },
		`node "mu": its type or an input is missing, or belongs to another graph`: func(g *model.Graph) {
			g.Latent("mu", unit(model.New(nil)))
		},
		`stage 1 holds "nu"`: func(g *model.Graph) { g.Stages = []model.Stage{{Hold: []string{"nu"}, Sweeps: 5}} },
	} {
		g := model.New(sample())
		build(g)
		if err := g.Resolve(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %s", err, want)
		}
	}
}

func hierarchy(data *table.Table) *model.Graph {
	g := model.New(data)
	site := g.Index("site")
	effect := g.Latent("effect", unit(g), model.Global(len(site.Levels)))
	state := g.Latent("state", nodes.Gaussian(nodes.Tanh(nodes.Delay(g.Ref("state"), 2)), g.SD(1)), model.Rows())
	g.Observe("a", nodes.Gaussian(nodes.Sum(nodes.Gather(effect, site), state), g.SD(1)))
	return g
}

func TestAGraphSurvivesSaving(t *testing.T) {
	text, err := json.Marshal(hierarchy(sample()))
	if err != nil {
		t.Fatal(err)
	}
	var g model.Graph
	if err := json.Unmarshal(text, &g); err != nil {
		t.Fatal(err)
	}
	if again, err := json.Marshal(&g); err != nil || string(again) != string(text) {
		t.Errorf("saved again it is %s (%v), want %s", again, err, text)
	}
	if got := fmt.Sprint(g.Var("effect").Labels); got != "[east north]" {
		t.Errorf("the labels are %s", got)
	}
}

func TestTheFingerprintFollowsStructureAndNotData(t *testing.T) {
	fingerprint := func(g *model.Graph) string {
		t.Helper()
		text, err := g.Fingerprint()
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	larger := hierarchy(sample())
	larger.Latent("more", unit(larger))
	if one := fingerprint(hierarchy(sample())); one != fingerprint(hierarchy(sample().Take([]int{1, 0}))) || one == fingerprint(larger) {
		t.Error("fewer rows changed the fingerprint, or another node did not")
	}
}

func Example() {
	g := model.New(table.FromRows([]string{"a", "b"}, []float64{1, 2, 3, 4}))
	mean := g.Latent("mean", nodes.Gaussian(g.Const(0), g.SD(10)), model.Global(3))
	g.Observe("pair", nodes.Gaussian(mean, g.SD(1)), "a", "b")
	fmt.Println(g.Resolve())
	// Output: node "pair": its shape is (rows x 2), but its inputs give (3)
}
