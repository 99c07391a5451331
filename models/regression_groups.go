package models

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/nodes"
)

const (
	// rowsPerGroup is the fewest rows, on average, that the labels of a text column must have to count as groups.
	rowsPerGroup = 3
	// holeLabel names, in results, the group of the rows that have no label.
	holeLabel = "(missing)"
	// betweenShare is the weight of the differences between groups in the first estimate of the slopes. It is just
	// enough to settle the slope of an input that is constant within each group.
	betweenShare = 1e-6
)

// groupInput is a text column whose labels each get an intercept.
type groupInput struct {
	table.Column
	levels []string
	holes  int
}

// groupInputs lists the text columns that a regression uses. The remarks say which columns it does not use, and why.
func groupInputs(data *table.Table, s Settings) (used []groupInput, remarks []string) {
	numeric := len(data.NumericNames())
	for _, c := range data.Columns {
		if c.Numeric() && c.Name != s.Sequence {
			continue
		}
		in := groupInput{Column: c, levels: model.AllLevels(data, c)}
		for _, label := range c.Text {
			if label == "" {
				in.holes++
			}
		}
		in.holes = int(data.Total(float64(in.holes)))
		labelled := data.AllRows() - in.holes
		var reason string
		switch levels := len(in.levels); {
		case c.Name == s.Sequence:
			reason = "it tells the sequences apart"
		case levels == 0:
			reason = "it is empty"
		case levels == 1 && in.holes == 0:
			reason = "it has the same label in every row"
		case labelled < levels*rowsPerGroup:
			reason = fmt.Sprintf("it has %d labels in %d rows, and groups need %d rows a label "+
				"(a date gets a slope if it is written as a number)", levels, labelled, rowsPerGroup)
		case levels > 1 && in.holes > 0 && labelled <= levels+numeric:
			reason = fmt.Sprintf("only %d rows have a label, too few to tell its effect from the slopes", labelled)
		}
		if reason != "" {
			remarks = append(remarks, fmt.Sprintf("column %q is not an input of the regression: %s", c.Name, reason))
			continue
		}
		if in.holes > 0 {
			remarks = append(remarks, fmt.Sprintf("column %q has no label in %d of %d rows; those are the group %s",
				c.Name, in.holes, data.AllRows(), holeLabel))
		}
		used = append(used, in)
	}
	return used, remarks
}

// declare returns the terms that the column adds to the target's mean and to its log sd.
//
// The rows without a label are a last group. Since it is a mixture of the others, its target scatters more, and it
// follows the numeric inputs as far as they tell the groups apart. Without terms for both, those rows would pass
// the groups' effect on to the slopes.
func (in groupInput) declare(g *model.Graph, d *design) (mean, logSD []*model.Var, err error) {
	name := "effect." + in.Name
	spread := g.Latent(name+".spread", nodes.Gaussian(g.SD(d.targetSD), g.SD(2)))
	effect := g.Latent(name, nodes.Gaussian(g.Const(0), spread), model.Global(len(in.levels)+min(in.holes, 1)))
	index := g.Index(in.Name)
	if in.holes > 0 {
		index.Levels = append(slices.Clip(in.levels), "")
		effect.Labels = append(slices.Clip(in.levels), holeLabel)
	}
	mean = []*model.Var{nodes.Gather(effect, index)}
	if in.holes == 0 || len(in.levels) == 1 {
		return mean, nil, nil
	}
	slopes, logRatio, err := in.unlabelled(g.Data(), d)
	if err != nil {
		return nil, nil, err
	}
	isHole := nodes.Gather(nodes.Concat(g.Const(make([]float64, len(in.levels))...), g.Const(1)), index)
	scatter := g.Latent(name+".missing.scatter", nodes.Gaussian(g.Const(logRatio), g.SD(0.5)))
	logSD = []*model.Var{nodes.Product(isHole, scatter)}
	// The trend is 1 if the holes fall at random, and 0 if they are a group like any other.
	if len(d.parts) > 0 {
		trend := g.Latent(name+".missing.trend", nodes.Gaussian(g.Const(1), g.SD(1)))
		mean = append(mean, nodes.Product(nodes.Product(isHole, d.weighted(slopes)), trend))
	}
	return mean, logSD, nil
}

// unlabelled estimates by least squares, from the rows that have a label, how a row without one differs. The slopes
// give its expected effect from the standardised inputs, and logRatio is the log of its sd over that of other rows.
func (in groupInput) unlabelled(data *table.Table, d *design) (slopes []float64, logRatio float64, err error) {
	p := len(d.names)
	within, between, rows := in.scatters(data, d)
	inputs := make([]int, p)
	for j := range inputs {
		inputs[j] = j
	}
	pooled := mat.NewSymDense(p+1, nil)
	pooled.ScaleSym(betweenShare, between)
	pooled.AddSym(pooled, within)
	for j := range p + 1 {
		pooled.SetSym(j, j, pooled.At(j, j)+fillRidge)
	}
	beta, noise, err := conditional(pooled, []int{p}, inputs)
	if err != nil {
		return nil, 0, err
	}
	// A group's effect is its mean of y - beta . x. It takes the target's place in the joint scatter.
	contrast := mat.NewVecDense(p+1, nil)
	contrast.SetVec(p, 1)
	for j := range p {
		contrast.SetVec(j, -beta.At(j, 0))
	}
	var withEffect mat.VecDense
	withEffect.MulVec(between, contrast)
	joint := mat.NewSymDense(p+1, nil)
	joint.AddSym(pooled, between)
	for j := range p {
		joint.SetSym(j, p, withEffect.AtVec(j))
	}
	joint.SetSym(p, p, mat.Dot(contrast, &withEffect))
	trend, rest, err := conditional(joint, []int{p}, inputs)
	if err != nil {
		return nil, 0, err
	}
	for j := range p {
		slopes = append(slopes, trend.At(j, 0)*d.targetSD)
	}
	noiseVariance := noise.At(0, 0) / max(rows-float64(len(in.levels)+p), 1)
	return slopes, math.Log1p(max(rest.At(0, 0), 0)/max(rows, 1)/noiseVariance) / 2, nil
}

// scatters returns the sums of squares and products of the standardised inputs and target, within the groups and
// between them, over the rows that have a label and a target.
func (in groupInput) scatters(data *table.Table, d *design) (within, between *mat.SymDense, rows float64) {
	p := len(d.names)
	places := map[string]int{}
	for k, level := range in.levels {
		places[level] = k
	}
	within = mat.NewSymDense(p+1, nil)
	sums := mat.NewDense(len(in.levels), p+1, nil)
	counts := make([]float64, len(in.levels))
	values := make([]float64, p+1)
	for row, y := range d.target {
		k, labelled := places[model.Label(in.Column, row)]
		if !labelled || math.IsNaN(y) {
			continue
		}
		if p > 0 {
			copy(values, d.filled.RawRowView(row))
		}
		values[p] = (y - d.targetMean) / d.targetSD
		within.SymRankOne(within, 1, mat.NewVecDense(p+1, values))
		floats.Add(sums.RawRowView(k), values)
		counts[k]++
	}
	for _, own := range [][]float64{within.RawSymmetric().Data, sums.RawMatrix().Data, counts} {
		data.Peers().Sum(own)
	}
	between = mat.NewSymDense(p+1, nil)
	total := mat.NewVecDense(p+1, nil)
	for k, count := range counts {
		within.SymRankOne(within, -1/max(count, 1), sums.RowView(k))
		between.SymRankOne(between, 1/max(count, 1), sums.RowView(k))
		total.AddVec(total, sums.RowView(k))
	}
	rows = floats.Sum(counts)
	between.SymRankOne(between, -1/max(rows, 1), total)
	return within, between, rows
}
