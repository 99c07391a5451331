package engine

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"example.com/ensemble/internal/tile"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

// Conflict is an element of a latent whose prior and data plainly disagree.
type Conflict struct {
	Node string `json:"node"`
	// Element is written as by [model.Var.ElementNames].
	Element string `json:"element"`
	// Message is a sentence for the user, which names the element.
	Message string `json:"message"`
}

const (
	// conflictNats is the loss from which a scalar is in conflict. It is that of 4 sds, which data drawn from the
	// model pass once in 16,000 times. A node of n elements is allowed log n more.
	conflictNats = 8
	// mostConflicts is the most elements of one node that are named.
	mostConflicts = 3
)

// Conflicts finds the global latents whose priors disagree with the data. A prior whose scale is learned adapts to
// the data, and is left out. It takes about one sweep, and a few more for each element that looks doubtful.
//
// The posterior mean is a compromise, at which the prior and the data each lose some nats against their own best
// value. For Gaussians the two losses add up to z^2/2, where z is the data's estimate in sds of its prior predictive
// law. The data's loss is found with all else held, except for a learned noise or spread that may hide the misfit.
func (f *Snapshot) Conflicts(o Options) ([]Conflict, error) {
	if f.Graph == nil {
		return nil, ErrNoPosterior
	}
	latents := slices.DeleteFunc(slices.Clone(f.Graph.Vars()), func(v *model.Var) bool {
		return v.Role != model.Latent || v.Shape().PerRow || hasLearnedScale(v)
	})
	if len(latents) == 0 {
		return nil, nil
	}
	e, err := Restore(f, o)
	if err != nil {
		return nil, err
	}
	pulls, counts, err := e.pulls(latents)
	if err != nil {
		return nil, err
	}
	var conflicts []Conflict
	for i, latent := range latents {
		found, err := newEvidence(e, latent, counts).conflicts(pulls[i])
		if err != nil {
			return nil, err
		}
		conflicts = append(conflicts, found...)
	}
	return conflicts, nil
}

// dependsOn reports whether v is, or is derived from, a variable that passes the test.
func dependsOn(v *model.Var, test func(*model.Var) bool) (found bool) {
	upstream(instance{v, 0}, map[instance]bool{}, func(i instance, _ bool) { found = found || test(i.v) })
	return found
}

func hasLearnedScale(v *model.Var) bool {
	logSD := logSDOf(v)
	return logSD != nil && dependsOn(logSD, func(in *model.Var) bool { return in.Role == model.Latent })
}

// pull is how the prior and the data act on one element of a latent, at its posterior mean.
type pull struct {
	element                  int
	mean, priorMean, priorSD float64
	// priorLoss is the prior's cost, less that at its own mean.
	priorLoss float64
	// slope and curvature are the derivatives of the cost of the nodes that read the latent.
	slope, curvature float64
}

// step is Newton's, to the value that the data favour.
func (p pull) step() float64 { return -p.slope / p.curvature }

// dataLoss is what that step would gain if the cost were quadratic.
func (p pull) dataLoss() float64 {
	if !(p.curvature > 0) {
		return 0
	}
	return p.slope * p.slope / (2 * p.curvature)
}

// pulls returns the pulls on each latent's elements, and the number of values of each random variable.
func (e *Engine) pulls(latents []*model.Var) ([][]pull, map[*model.Var]float64, error) {
	values, err := e.Query(func(v *View) (asked []*expr.Expr) {
		var probes []*expr.Expr
		plain := map[*model.Var]model.Moments{}
		for _, latent := range latents {
			size := latent.Shape().Size()
			mean := v.probe(size)
			variance := v.probe(size)
			probes = append(probes, mean, variance)
			plain[latent] = v.Moments(latent)
			v.perturb(latent, model.Independent(mean, variance))
		}
		total := v.Builder().Const(0)
		for _, node := range e.random {
			probed := v.Moments(node)
			if m, ok := plain[node]; ok { // a latent's own prior is no part of the data's pull on it
				v.known[instance{node, 0}] = m
			}
			total = total.Add(v.overRows(node, v.Cost(node).Sum()))
			v.known[instance{node, 0}] = probed
			count := v.Builder().Const(float64(node.Shape().Size()))
			if node.Role == model.Observed {
				count = v.Seen(node).Sum()
			}
			asked = append(asked, v.overRows(node, count))
		}
		gradients := expr.Gradient(total, probes...)
		for i, latent := range latents {
			asked = append(asked, v.againstPrior(latent, plain[latent].Mean)...)
			asked = append(asked, gradients[2*i], gradients[2*i+1].Times(2))
		}
		return asked
	})
	if err != nil {
		return nil, nil, err
	}
	counts := map[*model.Var]float64{}
	for i, node := range e.random {
		counts[node] = values[i][0]
	}
	var pulls [][]pull
	for own := range slices.Chunk(values[len(e.random):], 6) {
		elements := make([]pull, len(own[0]))
		for i := range elements {
			elements[i] = pull{
				element: i, mean: own[0][i], priorMean: own[1][i], priorSD: own[2][i],
				priorLoss: max(own[3][i], 0), slope: own[4][i], curvature: own[5][i],
			}
		}
		pulls = append(pulls, elements)
	}
	return pulls, counts, nil
}

// probe is a zero by which a cost can be differentiated.
func (v *View) probe(size int) *expr.Expr {
	return v.program.Input("probe", size, false, tile.At(make([]float64, size)))
}

// perturb adds to a variable. Call it before anything that depends on the variable is asked for.
func (v *View) perturb(node *model.Var, by model.Moments) {
	m := v.Moments(node).Add(by)
	m.Dims = node.Shape().Dims
	if v.paths.several[instance{node, 0}] {
		m = m.Shared()
	}
	v.known[instance{node, 0}] = m
}

// overRows adds up a node's value over the rows, if the node has any.
func (v *View) overRows(node *model.Var, value *expr.Expr) *expr.Expr {
	if node.Shape().PerRow {
		return v.Total(value)
	}
	return value
}

// againstPrior gives the first four figures of a pull. A prior with one cost for all elements has no loss for each.
func (v *View) againstPrior(latent *model.Var, mean *expr.Expr) []*expr.Expr {
	prior, dims, in := latent.Node.(model.Distribution), latent.Shape().Dims, v.Inputs(latent)
	priorMean, priorVariance := prior.Predict(dims, in)
	costAt := func(value *expr.Expr) *expr.Expr {
		x := model.Known(value)
		x.Dims = dims
		return prior.Cost(x, in)
	}
	loss := costAt(mean).Sub(costAt(priorMean))
	if loss.Size() != mean.Size() {
		loss = mean.Zero()
	}
	return []*expr.Expr{mean, priorMean, priorVariance.Sqrt(), loss}
}

// evidence is the random variables that read a latent.
type evidence struct {
	engine  *Engine
	latent  *model.Var
	readers []*model.Var
	values  float64 // of all readers
	// rescalable says that each reader has a learned scale, which does not depend on the latent.
	rescalable bool
}

func newEvidence(e *Engine, latent *model.Var, counts map[*model.Var]float64) evidence {
	ev := evidence{engine: e, latent: latent, rescalable: true}
	reads := func(v *model.Var) bool { return dependsOn(v, func(in *model.Var) bool { return in == latent }) }
	for _, node := range e.random {
		if slices.ContainsFunc(node.Inputs, reads) {
			ev.readers = append(ev.readers, node)
			ev.values += counts[node]
			ev.rescalable = ev.rescalable && hasLearnedScale(node) && !reads(logSDOf(node))
		}
	}
	return ev
}

// conflicts checks the elements that look worst.
func (ev evidence) conflicts(pulls []pull) (found []Conflict, err error) {
	limit := conflictNats + math.Log(float64(len(pulls)))
	likelyLoss := func(p pull) float64 {
		return p.priorLoss + ev.rescaled(p.dataLoss(), ev.values, max(ev.values-2*p.dataLoss(), 0))
	}
	pulls = slices.DeleteFunc(pulls, func(p pull) bool { return !(likelyLoss(p) > limit) })
	slices.SortStableFunc(pulls, func(a, b pull) int { return cmp.Compare(likelyLoss(b), likelyLoss(a)) })
	for _, p := range pulls[:min(len(pulls), mostConflicts)] {
		loss := p.priorLoss
		if loss <= limit {
			dataLoss, err := ev.dataLoss(p)
			if err != nil {
				return nil, err
			}
			loss += dataLoss
		}
		if loss > limit {
			found = append(found, p.conflict(ev.latent))
		}
	}
	return found, nil
}

// rescaled is the gain of a step once the readers' scales have followed it, if they can. The step takes the sum of
// n squared standardised residuals from before to after, so that is (n - 1)/2 log(before / after), as in a t test.
func (ev evidence) rescaled(gain, before, after float64) float64 {
	if !ev.rescalable || ev.values < 2 || !(gain > 0 && after >= 0) {
		return gain
	}
	return max(gain, (ev.values-1)/2*math.Log(before/after))
}

// dataLoss is what the readers really gain by the step. It is 0 unless the prior is what forbids that step: a fit
// that has not converged could gain without any conflict.
func (ev evidence) dataLoss(p pull) (float64, error) {
	before, err := ev.costsAt(p.element, 0)
	if err != nil {
		return 0, err
	}
	best := 0.0
	for _, share := range []float64{1, 0.5, 0.25, 0.125} { // Newton's step overshoots where tails are heavy
		after, err := ev.costsAt(p.element, share*p.step())
		if err != nil {
			return 0, err
		}
		gain := before.readers - after.readers
		if gain > 0 && after.prior-before.prior > gain {
			best = max(best, ev.rescaled(gain, before.squares, after.squares))
		}
		if gain > 0.9*p.dataLoss() {
			break
		}
	}
	return best, nil
}

// shiftedCosts are the costs of a latent's prior and of its readers. Squares is the sum of the readers' squared
// standardised residuals, if they are rescalable.
type shiftedCosts struct{ prior, readers, squares float64 }

// costsAt moves one element's mean. The derivative of a cost by its log sd is the count less the squares.
func (ev evidence) costsAt(element int, shift float64) (shiftedCosts, error) {
	values, err := ev.engine.Query(func(v *View) []*expr.Expr {
		shifts := make([]float64, ev.latent.Shape().Size())
		shifts[element] = shift
		v.perturb(ev.latent, model.Known(v.Builder().Const(shifts...)))
		widening := v.probe(1)
		widened := map[*model.Var]bool{}
		for _, reader := range ev.readers {
			if logSD := logSDOf(reader); ev.rescalable && !widened[logSD] {
				widened[logSD] = true
				v.perturb(logSD, model.Known(widening.Tile(logSD.Shape().Size())))
			}
		}
		total := v.Builder().Const(0)
		for _, reader := range ev.readers {
			total = total.Add(v.overRows(reader, v.Cost(reader).Sum()))
		}
		return []*expr.Expr{v.Cost(ev.latent).Sum(), total, expr.Gradient(total, widening)[0]}
	})
	if err != nil {
		return shiftedCosts{}, err
	}
	return shiftedCosts{values[0][0], values[1][0], ev.values - values[2][0]}, nil
}

func (p pull) conflict(latent *model.Var) Conflict {
	direction := "larger"
	if p.mean < p.priorMean {
		direction = "smaller"
	}
	name := latent.ElementNames()[p.element]
	return Conflict{Node: latent.Name, Element: name, Message: fmt.Sprintf(
		"the prior of %s (mean %.3g, sd %.3g) conflicts with the data, which call for a far %s value",
		name, p.priorMean, p.priorSD, direction)}
}
