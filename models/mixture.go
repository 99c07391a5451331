package models

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/internal/fits"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/nodes"
	"example.com/ensemble/vb"
)

// The model "mixture" is a Gaussian mixture over the rows.
func init() {
	stocks["mixture"] = &Stock{
		Name: "mixture", Takes: []string{"components"}, Graph: addClusters,
		Plan: []Step{{Name: "start", Do: func(r *Run) error {
			r.Settings.Components = cmp.Or(r.Settings.Components, defaultClusters)
			return r.Start(nil)
		}}},
		finish: []Step{
			{Name: "pruning", Do: pruneClusters, When: running},
			{Name: "ordering", Do: orderClusters, When: running},
			errorBars,
		},
	}
}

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

func addClusters(g *model.Graph, s Settings) error {
	c, err := channelsOf(g.Data(), s.Sequence)
	if err != nil {
		return err
	}
	k, n := cmp.Or(s.Components, defaultClusters), len(c.names)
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

// clusterMargin is the difference of cost, in nats, within which two settled mixtures are equally good.
const clusterMargin = 0.01

// pruneClusters removes the smallest component for as long as that lowers the cost. Two components that share a
// cluster can be a local optimum.
func pruneClusters(r *Run) (err error) {
	for removed := true; removed; {
		removed, err = tryRearranged(r, true, r.fit.Cost-clusterMargin)
	}
	return err
}

// orderClusters puts the components in falling order of size, unless priors that tell them apart make that dearer.
func orderClusters(r *Run) error {
	_, err := tryRearranged(r, false, r.fit.Cost+clusterMargin)
	return err
}

// tryRearranged goes on with the rearranged fit if that settles below the given cost.
func tryRearranged(r *Run, remove bool, below float64) (kept bool, err error) {
	o := r.engineOptions(r.fit.Graph)
	o.Checkpoint, o.Report = nil, nil
	e, err := rearranged(r.fit, remove, o)
	if e == nil || err != nil {
		return false, err
	}
	trial, err := fits.From(e.Complete(r.ctx, engine.Stage{Name: learning.Name}))
	if err != nil || !trial.Converged || trial.Cost >= below {
		return false, err
	}
	r.engine, r.fit = e, trial
	return true, nil
}

// rearranged returns an engine with a fit's components in falling order of size, and without the smallest live one
// if that is to be removed. It is nil if there is none to remove.
func rearranged(f *vb.Fit, remove bool, o engine.Options) (*vb.Engine, error) {
	e, err := engine.Restore(&f.Snapshot, o)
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
