package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/table"
	"example.com/ensemble/nodes"
	"example.com/ensemble/vb"
)

func init() { stocks["mixture"] = clustering{} }

// clustering is a Gaussian mixture over the rows.
type clustering struct{}

const (
	clusterCentres = "centres"
	clusterWidths  = "widths"
	clusterSlopes  = "slopes"
	clusterLogits  = "logits"
	membershipNode = "membership"
)

const (
	defaultClusters, mostClusters = 8, 1000
	// mostCorrelated is the most columns for which a component has a full covariance.
	mostCorrelated = 16
)

func (clustering) add(g *model.Graph, s Settings) error {
	c, err := channelsOf(g.Data(), s.Sequence)
	if err != nil {
		return err
	}
	k, n := s.Components, len(c.names)
	if k == 0 {
		k = defaultClusters
	}
	if k < 1 || k > mostClusters {
		return fmt.Errorf("a mixture has from 1 to %d components, not %d", mostClusters, k)
	}
	prior := func(means, sds []float64) func() model.Law {
		return func() model.Law { return nodes.Gaussian(g.Const(means...), g.SD(sds...)) }
	}
	shape := model.Global(k, n)
	if n == 1 {
		shape = model.Global(k)
	}
	centres := nodes.Part(g, clusterCentres, shape, prior(c.centre, mapped(c.scale, func(sd float64) float64 { return 2 * sd })))
	widths := nodes.Part(g, clusterWidths, shape, prior(mapped(c.scale, func(sd float64) float64 { return math.Log(sd) - 1 }), []float64{1.5}))
	logits := nodes.Part(g, clusterLogits, model.Global(k), nodes.Standard(g, 3))
	nodes.Softmax(logits).As("weights")
	law := nodes.Clusters(centres, widths, logits)
	if n > 1 && n <= mostCorrelated {
		var ratios []float64
		for j := range n {
			for i := range j {
				ratios = append(ratios, c.scale[j]/c.scale[i])
			}
		}
		law = nodes.CorrelatedClusters(centres, widths, logits, nodes.Part(g, clusterSlopes, model.Global(k, len(ratios)), prior([]float64{0}, ratios)))
	}
	data := g.Observe(dataNode, law, c.names...)
	data.Resolution = mapped(c.scale, func(sd float64) float64 { return resolution * sd })
	nodes.Membership(data).As(membershipNode)
	return nil
}

var clusteringStage = vb.Stage{Name: "learning"}

func (m clustering) fit(ctx context.Context, data *table.Table, s Settings, o vb.Options) (*vb.Fit, error) {
	g, err := build(m, data, s)
	if err != nil {
		return nil, err
	}
	r := recipe{Model: "mixture", Settings: s}
	r.Settings.Components = g.Var(clusterLogits).Shape().Size()
	return vb.Cheapest(r.stamping(o), func(o vb.Options, rng *rand.Rand) (*vb.Fit, error) {
		e, err := vb.New(g, data, o)
		if err != nil {
			return nil, err
		}
		if err := e.Start(rng); err != nil {
			return nil, err
		}
		return m.finish(ctx, e, r, o)
	})
}

func (m clustering) resume(ctx context.Context, f *vb.Fit, r recipe, o vb.Options) (*vb.Fit, error) {
	e, err := vb.Restore(f, r.stamping(o))
	if err != nil {
		return nil, err
	}
	return m.finish(ctx, e, r, o)
}

// finish learns until the cost settles. Two components that share a cluster can be a local optimum, so it then
// removes the smallest for as long as that lowers the cost. Last it puts the components in falling order of size.
func (clustering) finish(ctx context.Context, e *vb.Engine, r recipe, o vb.Options) (*vb.Fit, error) {
	f, err := e.Complete(ctx, clusteringStage)
	o.Checkpoint, o.Report = nil, nil
	for remove := true; err == nil && f.Converged; {
		var next *vb.Engine
		var trial *vb.Fit
		if next, err = rearranged(f, remove, o); err == nil && next != nil {
			trial, err = next.Complete(ctx, clusteringStage)
		}
		// A removal must gain something. Sorting may only not lose, as it would under priors that tell components apart.
		cheaper := err == nil && trial != nil && trial.Converged && (trial.Cost < f.Cost-0.01 || !remove && trial.Cost < f.Cost+0.01)
		if cheaper {
			e, f = next, trial
		}
		if err == nil && !remove {
			err = e.Assess(ctx, f)
			break
		}
		remove = cheaper
	}
	return f, errors.Join(err, r.stamp(f))
}

// rearranged returns an engine with a fit's components in falling order of size, and without the smallest live one
// if that is to be removed. It is nil if there is none to remove.
func rearranged(f *vb.Fit, remove bool, o vb.Options) (*vb.Engine, error) {
	e, err := vb.Restore(f, o)
	if err != nil {
		return nil, err
	}
	counts, err := e.Query(func(v *vb.View) []*expr.Expr {
		return []*expr.Expr{v.Total(v.Moments(f.Graph.Var(membershipNode)).Mean)}
	})
	if err != nil {
		return nil, err
	}
	k := len(counts[0])
	order := expr.Table(k, func(i int) int { return i })
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(counts[0][b], counts[0][a]) })
	live := floats.Count(func(rows float64) bool { return rows > 0.01 }, counts[0])
	if remove && live < 2 {
		return nil, nil
	}
	parts := slices.DeleteFunc([]string{clusterCentres, clusterWidths, clusterSlopes, clusterLogits}, func(name string) bool {
		return f.Graph.Var(name) == nil || f.Graph.Var(name).Role != model.Latent
	})
	marginals, err := e.Marginals(parts...)
	for i, m := range marginals {
		var sorted vb.Marginal
		each := len(m.Mean) / k
		for _, from := range order {
			sorted.Mean, sorted.SD = append(sorted.Mean, m.Mean[from*each:][:each]...), append(sorted.SD, m.SD[from*each:][:each]...)
		}
		if remove && parts[i] == clusterWidths { // so uncertain a width explains nothing
			copy(sorted.SD[(live-1)*each:], slices.Repeat([]float64{2.5}, each))
		} else if remove && parts[i] == clusterLogits {
			sorted.Mean[live-1] -= 10
		}
		err = errors.Join(err, e.Set(parts[i], sorted.Mean, sorted.SD))
	}
	return e, err
}
