package sampling

import (
	"math"
	"slices"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

// View gives the moments of a graph's variables in one row.
type View interface {
	Builder() *expr.Builder
	Moments(*model.Var) model.Moments
	Inputs(*model.Var) []model.Moments
}

// Posterior works out from the nodes' traits which of a view's values are Gaussian. Those are the roots from which
// any other value is drawn: a regression with a thousand coefficients has two, its line and its log sd.
type Posterior struct {
	view View
	// unlearned are random variables that follow their prior, given their inputs, and have no posterior of their own.
	unlearned []*model.Var
	// coarse takes any sum or product with a Gaussian among its inputs as Gaussian too.
	coarse  bool
	degrees map[*model.Var]int
}

// NewPosterior describes a view, in which the unlearned variables must have the moments of their priors. Questions
// about the form of a global value need no view.
func NewPosterior(view View, unlearned ...*model.Var) *Posterior {
	return &Posterior{view: view, unlearned: unlearned, degrees: map[*model.Var]int{}}
}

// A value's degree is that of a polynomial in Gaussian variables.
const (
	known = iota
	gaussian
	quadratic
	higher // or it is no polynomial
)

func (p *Posterior) degree(v *model.Var) int {
	degree, done := p.degrees[v]
	if !done {
		degree = p.findDegree(v)
		p.degrees[v] = degree
	}
	return degree
}

func (p *Posterior) findDegree(v *model.Var) int {
	traits := model.TraitsOf(v.Node)
	switch {
	case slices.Contains(p.unlearned, v):
		if traits.Gaussian && p.degree(v.Inputs[0]) <= gaussian && p.uncertain(v.Inputs[1:]) == nil {
			return gaussian
		}
		return higher
	case v.Role == model.Constant || v.Role == model.Input || v.Role == model.Observed && p.view.Moments(v).Exact():
		return known
	case v.Random() && traits.Range != nil:
		return higher
	case v.Random():
		return gaussian
	}
	largest, sum, readsGaussian := known, known, false
	for _, in := range v.Inputs {
		largest = max(largest, p.degree(in))
		sum += p.degree(in)
		readsGaussian = readsGaussian || p.degree(in) == gaussian
	}
	switch {
	case largest == known:
		return known
	case p.coarse && readsGaussian && (traits.Additive || traits.Multilinear):
		return gaussian
	case traits.Rearranges || traits.Additive:
		return largest
	case traits.Multilinear:
		return min(sum, higher)
	}
	return higher
}

// uncertain picks the variables that are not known, or returns nil.
func (p *Posterior) uncertain(vars []*model.Var) (found []*model.Var) {
	for _, v := range vars {
		if p.degree(v) != known {
			found = append(found, v)
		}
	}
	return found
}

// IsGaussian reports whether a value is Gaussian, or known.
func (p *Posterior) IsGaussian(v *model.Var) bool { return p.degree(v) <= gaussian }

// HasExactMoments reports whether the view's mean and variance of a value are exact.
func (p *Posterior) HasExactMoments(v *model.Var) bool {
	if v.Role != model.Derived || p.degree(v) <= quadratic {
		return true
	}
	traits := model.TraitsOf(v.Node)
	in := p.uncertain(v.Inputs)
	scalesOrShifts := traits.Rearranges || traits.Monotone && (traits.Additive || traits.Multilinear)
	if scalesOrShifts && len(in) == 1 {
		return p.HasExactMoments(in[0])
	}
	return traits.ExactMoments && !slices.ContainsFunc(in, func(v *model.Var) bool { return !p.IsGaussian(v) })
}

// isRoot reports whether a value is drawn from its own moments, and not computed from its inputs. The inputs of a
// delay or a gather lie outside the row, so those are roots even where they are not Gaussian.
func (p *Posterior) isRoot(v *model.Var) bool {
	if slices.Contains(p.unlearned, v) {
		return p.IsGaussian(v)
	}
	_, grouped := v.Node.(model.Grouped)
	return v.Random() || grouped || v.Lag() > 0 || p.IsGaussian(v)
}

// roots lists the known values and the uncertain roots from which some values follow.
func (p *Posterior) roots(of []*model.Var) (fixed, random []*model.Var) {
	visited := map[*model.Var]bool{}
	var visit func(v *model.Var)
	visit = func(v *model.Var) {
		if visited[v] || v.Role == model.Constant {
			return
		}
		visited[v] = true
		switch {
		case p.view.Moments(v).Exact():
			fixed = append(fixed, v)
		case p.isRoot(v):
			random = append(random, v)
		default:
			for _, in := range v.Inputs {
				visit(in)
			}
		}
	}
	for _, v := range of {
		visit(v)
	}
	return fixed, random
}

func countElements(vars []*model.Var) (count int) {
	for _, v := range vars {
		count += v.Shape().Size()
	}
	return count
}

// fewRoots is the most elements of roots that are followed through sums of products.
const fewRoots = 12

// coarsened returns the posterior by which some values of a row are best drawn. The output of a network is a sum of
// hundreds of products, which is close to Gaussian and far too slow to draw for each row.
func (p *Posterior) coarsened(of []*model.Var) *Posterior {
	if _, random := p.roots(of); countElements(random) <= fewRoots {
		return p
	}
	coarse := NewPosterior(p.view, p.unlearned...)
	coarse.coarse = true
	return coarse
}

// monotoneRoot returns the root of which a value is a monotone function, element by element, or nil.
func (p *Posterior) monotoneRoot(v *model.Var) *model.Var {
	for !p.isRoot(v) {
		traits := model.TraitsOf(v.Node)
		in := p.uncertain(v.Inputs)
		if len(in) != 1 || !traits.Monotone && !traits.Rearranges {
			return nil
		}
		v = in[0]
	}
	return v
}

// tiny keeps a logarithm and a ratio finite where a value is at its limit.
const tiny = 1e-150

// asGaussian describes a root as a monotone function, restore, of a Gaussian. A root with one limit is taken as
// lognormal from that limit, with its own mean and variance, and one with two is cut off at them.
func (p *Posterior) asGaussian(root *model.Var) (m model.Moments, restore func(*expr.Expr) *expr.Expr) {
	m = p.view.Moments(root)
	for model.TraitsOf(root.Node).Rearranges {
		root = root.Inputs[0]
	}
	limits := model.TraitsOf(root.Node).Range
	if limits == nil {
		return m, func(x *expr.Expr) *expr.Expr { return x }
	}
	limit, sign := limits.Low, 1.0
	switch {
	case math.IsInf(limits.Low, -1):
		limit, sign = limits.High, -1
	case !math.IsInf(limits.High, 1):
		return m, func(x *expr.Expr) *expr.Expr { return x.AtLeast(limits.Low).Min(x.Builder().Const(limits.High)) }
	}
	distance := m.Mean.Plus(-limit).Times(sign).AtLeast(tiny)
	variance := m.Var().AtLeast(tiny * tiny)
	logVariance := variance.Div(distance.Square()).Plus(1).Log()
	slope := logVariance.Div(variance).Sqrt().Times(sign)
	m = m.Linearised(distance.Log().Sub(logVariance.Times(0.5)), slope, m.Mean.Zero())
	return m, func(x *expr.Expr) *expr.Expr { return x.Exp().Times(sign).Plus(limit) }
}
