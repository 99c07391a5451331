package nodes

import (
	"math"
	"math/rand/v2"
	"slices"

	"example.com/ensemble/model"
)

// networkOutput is the sum that ends a network. It scales the network to the data once the graph is complete: only
// then is it known what a delayed input is, and what the output explains. It is saved as a plain sum.
type networkOutput struct {
	sum
	name          string
	centre, scale []float64 // as given in [Network]
	// readers are the layers whose first input is the network's.
	readers []*model.Var
	// parts are the Gaussian latents in the output's units that this call declared, and biases is one of them or nil.
	// A part that the user declared keeps its prior.
	parts  []*model.Var
	biases *model.Var
}

// networkCall is one application of a network. Calls with the same name share their weights, and so their scaling.
type networkCall struct {
	networkOutput
	input, output *model.Var
}

// Adapt scales all calls of the network.
func (n networkOutput) Adapt(v *model.Var) {
	var calls []networkCall
	for _, other := range v.Graph().Vars() {
		if end, ok := other.Node.(networkOutput); ok && end.name == n.name {
			calls = append(calls, networkCall{end, end.readers[0].Inputs[0], other})
		}
	}
	standardiseInputs(calls)
	scaleOutputs(calls)
	for _, c := range calls {
		c.output.Node = sum{}
	}
}

// standardiseInputs gives each known element of the input a mean of 0 and an sd of 1. An element that depends on a
// latent stays as it is, since that latent's prior sets its size.
func standardiseInputs(calls []networkCall) {
	g := calls[0].output.Graph()
	width := []int{calls[0].input.Shape().Last()}
	var values []float64
	for _, c := range calls {
		if x := c.input; readsData(x, map[*model.Var]bool{}) && !isStandardised(x) {
			values = append(values, newPreview(sampleOf(g.Data()), false).values(x)...)
		}
	}
	if values == nil {
		return
	}
	typical := model.HintOf(width, values)
	shift := each(width[0], func(i int) float64 { return finiteOr(-typical.Centre[i], 0) })
	gain := each(width[0], func(i int) float64 { return scaleOr1(1 / typical.Spread[i]) })
	for _, c := range calls {
		standardised := Product(Sum(c.input, g.Const(shift...)), g.Const(gain...))
		for _, reader := range c.readers {
			reader.Inputs[0] = standardised
		}
	}
}

// readsData reports whether v is a column, or is derived from one.
func readsData(v *model.Var, visited map[*model.Var]bool) bool {
	if visited[v] {
		return false
	}
	visited[v] = true
	if v.Role != model.Derived {
		return v.Columns != nil && v.Levels == nil
	}
	_, grouped := v.Node.(model.Grouped)
	return grouped && v.Inputs[0].Role == model.Constant ||
		slices.ContainsFunc(v.Inputs, func(in *model.Var) bool { return readsData(in, visited) })
}

// isStandardised reports whether the model has standardised x itself: as each column goes from one sd below its
// mean to one above, each known element of x goes between -1 and 1, or stays 0 for a constant column.
func isStandardised(x *model.Var) bool {
	const tolerance = 1e-3
	values := newPreview(oneSDApart(x.Graph()), false).values(x)
	below, above := values[:len(values)/2], values[len(values)/2:]
	known := false
	for i, low := range below {
		if math.IsNaN(low) {
			continue
		}
		known = true
		if math.Abs(low+above[i]) > tolerance || low != above[i] && math.Abs(math.Abs(low)-1) > tolerance {
			return false
		}
	}
	return known
}

// scaleOutputs makes the priors of the last layer relative to each output's centre and scale. Those that were not
// given are what the observations suggest, as they do for starting values.
func scaleOutputs(calls []networkCall) {
	first := calls[0]
	if first.centre != nil && first.scale != nil {
		return
	}
	g := first.output.Graph()
	outputs := first.output.Shape().Last()
	search := newHintSearch(g)
	var typical *model.Hint
	for _, c := range calls {
		if h := search.of(sought{v: c.output}); h != nil {
			typical = merged(typical, h.Shrink([]int{outputs}))
		}
	}
	if typical == nil {
		return
	}
	centre := g.Const(each(outputs, func(i int) float64 { return finiteOr(typical.Centre[i], 0) })...)
	scale := g.Const(each(outputs, func(i int) float64 { return scaleOr1(typical.Spread[i]) })...)
	logScale := g.SD(scale.Values...)
	if first.scale == nil {
		for _, part := range first.parts {
			part.Inputs[1] = Sum(part.Inputs[1], logScale)
		}
	}
	// The prior mean of the biases already holds whichever of the two was given.
	switch biases := first.biases; {
	case biases == nil:
	case first.scale != nil:
		biases.Inputs[0] = Sum(biases.Inputs[0], centre)
	case first.centre != nil:
		given := g.Const(first.centre...)
		biases.Inputs[0] = Sum(Product(Sum(biases.Inputs[0], Product(given, g.Const(-1))), scale), given)
	default:
		biases.Inputs[0] = Sum(Product(biases.Inputs[0], scale), centre)
	}
}

func finiteOr(x, fallback float64) float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return fallback
	}
	return x
}

func scaleOr1(x float64) float64 {
	if x > 0 {
		return finiteOr(x, 1)
	}
	return 1
}

// hintSearch finds what the observations suggest for a variable if all else stays at its prior mean.
type hintSearch struct {
	preview *preview
	readers map[*model.Var][]*model.Var
	found   map[sought]*model.Hint
}

func newHintSearch(g *model.Graph) hintSearch {
	s := hintSearch{newPreview(sampleOf(g.Data()), true), map[*model.Var][]*model.Var{}, map[sought]*model.Hint{}}
	for _, v := range g.Vars() {
		for _, in := range v.Inputs {
			s.readers[in] = append(s.readers[in], v)
		}
	}
	return s
}

// sought is a variable whose hint is wanted, from all its uses or only from those as a location.
type sought struct {
	v          *model.Var
	asLocation bool
}

// of is a variable's hint, or nil if none reaches it.
func (s hintSearch) of(at sought) *model.Hint {
	if h, known := s.found[at]; known {
		return h
	}
	s.found[at] = nil // which ends a cycle
	v := at.v
	if v.Role == model.Observed {
		s.found[at] = new(model.HintOf(v.Shape().Dims, s.preview.values(v)))
		return s.found[at]
	}
	// A latent has the data's units only if they locate it. A source that is mixed by learned weights has none.
	asLocation := at.asLocation || v.Role == model.Latent
	var h *model.Hint
	for _, reader := range s.readers[v] {
		input := slices.Index(reader.Inputs, v)
		if asLocation && reader.Random() && input > 0 {
			continue
		}
		if own, ok := s.from(sought{reader, asLocation}, input); ok {
			h = merged(h, own.Shrink(v.Shape().Dims))
		}
	}
	located := func(centre float64) bool { return !math.IsNaN(centre) }
	if h != nil && (v.Role != model.Latent || slices.ContainsFunc(h.Centre, located)) {
		s.found[at] = h
	}
	return s.found[at]
}

// from is a variable's hint for one of its inputs.
func (s hintSearch) from(at sought, input int) (hint model.Hint, ok bool) {
	reader := at.v
	node, ok := reader.Node.(model.Suggester)
	if !ok || s.of(at) == nil {
		return hint, false
	}
	value := *s.of(at)
	in := make([]model.Prospect, len(reader.Inputs))
	for i, v := range reader.Inputs {
		in[i] = s.preview.prospect(v)
		in[i].Exact = i != input && !reader.Random()
	}
	hints := node.Suggest(value, in, rand.New(rand.NewPCG(0, 0)))
	if input >= len(hints) || hints[input].Spread == nil {
		return hint, false
	}
	hint = hints[input]
	if node, ok := node.(centring); ok {
		hint.Centre = node.centreOf(input, value, in)
	}
	return hint, true
}

// merged gives each element the first centre and the first spread that it is offered. The old hint may be nil.
func merged(old *model.Hint, h model.Hint) *model.Hint {
	if old != nil {
		for i := range h.Centre {
			h.Centre[i] = finiteOr(old.Centre[i], h.Centre[i])
			h.Spread[i] = finiteOr(old.Spread[i], h.Spread[i])
		}
	}
	return &h
}

// centring is a function that suggests no centres as starting values, but has one for an input once the others are
// fixed.
type centring interface {
	centreOf(input int, value model.Hint, in []model.Prospect) []float64
}

// centreOf is the c that brings c times the other factor nearest to the centre, by least squares.
func (product) centreOf(input int, value model.Hint, in []model.Prospect) []float64 {
	other := in[1-input]
	mean := model.Stretch(other.Mean, other.Shape.Dims, value.Dims)
	size := model.Stretch(other.Size, other.Shape.Dims, value.Dims)
	return each(len(mean), func(i int) float64 { return value.Centre[i] * mean[i] / (size[i] * size[i]) })
}

func (concat) centreOf(input int, value model.Hint, in []model.Prospect) []float64 {
	from := 0
	for _, part := range in[:input] {
		from += part.Shape.Size()
	}
	return value.Centre[from : from+in[input].Shape.Size()]
}
