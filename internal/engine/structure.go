package engine

import (
	"slices"

	"example.com/ensemble/internal/posterior"
	"example.com/ensemble/model"
)

// Form is the way in which a block of the posterior stores its precision.
type Form string

// The forms.
const (
	// FormDiagonal holds one precision for each element.
	FormDiagonal Form = "diagonal"
	// FormDense holds a packed symmetric matrix.
	FormDense Form = "dense"
	// FormBanded holds, for each row, its packed matrix and then its full matrix with each earlier row in reach.
	FormBanded Form = "banded"
)

// The most elements in one joint block. Latents beyond them stay independent.
const (
	maxGlobalBlock  = 256
	maxGatheredJoin = 48 // every row of data pays for the whole block
	maxRowBlock     = 128
)

// block is a set of latents that are jointly Gaussian in the posterior, and independent of all others.
type block struct {
	vars   []*model.Var
	size   int
	perRow bool
	lag    int // the longest lag at which a cost reads it
	// independent says that the posterior does not tie its elements to one another.
	independent bool
	form        posterior.Form
	// shared says that all rows have the same precision, which is then stored once.
	shared bool
	// exact says that the precision's fixed point does not depend on the precision.
	exact bool

	mean, precision span
	// One of these is set, as the form is local or tied.
	local posterior.Local
	chain *chain
}

// width is the number of stored precisions, in each row.
func (b *block) width() int { return b.form.Width() }

// diagonalAt is the place of element i's own precision.
func (b *block) diagonalAt(i int) int { return b.form.Place(i, 0, i) }

// pace is that of the block's precision, given the usual one for a target that moves.
func (b *block) pace(usual posterior.Pace) posterior.Pace {
	if b.exact && usual != posterior.Undamped {
		return posterior.Exact
	}
	return usual
}

// formName is what a saved fit calls the block's form.
func (b *block) formName() Form {
	switch {
	case b.independent:
		return FormDiagonal
	case b.lag > 0:
		return FormBanded
	default:
		return FormDense
	}
}

// offset is the place of a variable's first element.
func (b *block) offset(v *model.Var) int {
	at := 0
	for _, earlier := range b.vars[:slices.Index(b.vars, v)] {
		at += earlier.Shape().Size()
	}
	return at
}

func (b *block) names() []string {
	names := make([]string, len(b.vars))
	for i, v := range b.vars {
		names[i] = v.Name
	}
	return names
}

// grouping joins latents into blocks.
type grouping struct {
	of    map[*model.Var]*block
	limit map[*block]int // the most elements that the block may reach
}

// chooseBlocks gives every unknown a block. The unknowns are the latents, and the holes of observations that other
// nodes read. Unknowns share a block when they meet in one input of a distribution, or are a variable and its
// location, and are both global or both per-row.
func chooseBlocks(g *model.Graph, p paths, holes map[*model.Var]bool, family Family) []*block {
	gathered := map[*model.Var]bool{}
	for _, v := range g.Vars() {
		if _, grouped := v.Node.(model.Grouped); grouped {
			upstream(instance{v.Inputs[0], 0}, map[instance]bool{}, func(i instance, _ bool) { gathered[i.v] = true })
		}
	}
	groups := grouping{map[*model.Var]*block{}, map[*block]int{}}
	for _, v := range g.Vars() {
		lag, read := p.lags[v]
		if v.Role == model.Latent || v.Role == model.Observed && read && holes[v] {
			b := &block{vars: []*model.Var{v}, size: v.Shape().Size(), perRow: v.Shape().PerRow, lag: lag}
			groups.of[v], groups.limit[b] = b, jointLimit(v, family, gathered[v])
		}
	}
	for _, v := range g.Vars() {
		for n := range v.Inputs {
			if v.Random() {
				groups.joinAll(meeting(v, n))
			}
		}
	}
	var blocks []*block
	for _, v := range g.Vars() {
		if b := groups.of[v]; b != nil && b.vars[0] == v {
			b.independent = b.size > groups.limit[b] || b.size == 1 && b.lag == 0
			b.form = posterior.Of(b.size, b.lag, b.independent)
			blocks = append(blocks, b)
		}
	}
	return blocks
}

func jointLimit(v *model.Var, family Family, gathered bool) int {
	switch shape := v.Shape(); {
	case family == Diagonal || v.Diagonal:
		return 0
	case shape.PerRow:
		return maxRowBlock
	case gathered:
		return maxGatheredJoin
	case len(shape.Dims) > 1: // a matrix of weights
		return 0
	default:
		return maxGlobalBlock
	}
}

// meeting lists the variables that meet in a distribution's nth input, smallest first.
func meeting(v *model.Var, n int) []*model.Var {
	var met []*model.Var
	upstream(instance{v, 0}.input(n), map[instance]bool{}, func(i instance, again bool) {
		if !again && i.v.Random() {
			met = append(met, i.v)
		}
	})
	if n == 0 {
		met = append(met, v)
	}
	slices.SortStableFunc(met, func(a, b *model.Var) int { return a.Shape().Size() - b.Shape().Size() })
	return met
}

func (g grouping) joinAll(vars []*model.Var) {
	first := map[bool]*block{} // by whether it is per-row
	for _, v := range vars {
		b := g.of[v]
		switch {
		case b == nil || b.size > g.limit[b]:
		case first[b.perRow] == nil:
			first[b.perRow] = b
		default:
			g.join(first[b.perRow], b)
		}
	}
}

// join moves b's variables into a, if there is room.
func (g grouping) join(a, b *block) {
	limit := min(g.limit[a], g.limit[b])
	if a == b || a.size+b.size > limit {
		return
	}
	a.vars = append(a.vars, b.vars...)
	slices.SortFunc(a.vars, func(x, y *model.Var) int { return x.ID() - y.ID() })
	a.size, a.lag, g.limit[a] = a.size+b.size, max(a.lag, b.lag), limit
	for _, v := range b.vars {
		g.of[v] = a
	}
}
