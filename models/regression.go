package models

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/nodes"
)

// The model "regression" explains one column by a linear function of the other numeric ones, and of groups.
func init() {
	stocks["regression"] = &Stock{
		Name: "regression", Takes: []string{"target"}, Graph: addRegression, rowsAsGiven: true,
		remarks: func(data *table.Table, s Settings) []string {
			_, remarks := groupInputs(data, s)
			return remarks
		},
	}
}

const (
	// flatWidth is the prior sd of a whitened coefficient, in sds of the target. It moves no slope by more than one
	// part in 10,000 rows.
	flatWidth = 100
	// collinear is the share of a column's spread that the earlier columns must leave unexplained.
	collinear = 1e-10
)

// addRegression declares the coefficients of whitened inputs, whose prior and posterior are the same however the
// columns are scaled or correlated, and derives beta from them.
func addRegression(g *model.Graph, s Settings) error {
	d, err := designOf(g.Data(), s)
	if err != nil {
		return err
	}
	n := len(d.names) + 1
	whitened := nodes.Part(g, "whitened", model.Global(n), func() model.Law {
		return nodes.Gaussian(g.Array(append([]float64{d.targetMean}, make([]float64, n-1)...), n),
			g.SD(flatWidth*d.targetSD))
	})
	whitened.Diagonal = false
	line, toBeta, err := d.line(whitened)
	if err != nil {
		return err
	}
	nodes.Linear(whitened, g.Array(toBeta, n, n)).As("beta").Labels = append([]string{"intercept"}, d.names...)

	var meanTerms, logSDTerms []*model.Var
	groups, _ := groupInputs(g.Data(), s)
	for _, in := range groups {
		mean, logSD, err := in.declare(g, d)
		if err != nil {
			return err
		}
		meanTerms = append(meanTerms, mean...)
		logSDTerms = append(logSDTerms, logSD...)
	}
	noise := nodes.Part(g, noiseNode, model.Global(), func() model.Law {
		return nodes.Gaussian(g.SD(d.targetSD), g.SD(20))
	})
	nodes.Exp(noise).As(noiseNode + "_sd")
	if logSDTerms != nil {
		noise = nodes.Sum(noise, logSDTerms...)
	}
	g.Observe(dataNode, nodes.Gaussian(nodes.Sum(line, meanTerms...), noise), d.targetName)
	return nil
}

// design is a regression's numeric inputs and its target.
type design struct {
	channels
	targetName           string
	target               []float64
	targetMean, targetSD float64
	// filled holds the standardised inputs with their holes filled, and parts their nodes. Both are set by line.
	filled *mat.Dense
	parts  []inputPart
}

func designOf(data *table.Table, s Settings) (*design, error) {
	target, err := targetOf(data, s)
	if err != nil {
		return nil, err
	}
	d := &design{targetName: target.Name, target: target.Values}
	var seen int
	d.targetMean, d.targetSD, seen = moments(data, target.Values)
	if seen == 0 {
		return nil, fmt.Errorf("the target %q is empty", target.Name)
	}
	// The target is checked with the inputs, of which there may be none.
	if d.channels, err = channelsOf(data, s.Sequence); err != nil {
		return nil, err
	}
	at := slices.Index(d.names, target.Name)
	d.names = slices.Delete(d.names, at, at+1)
	d.centre = slices.Delete(d.centre, at, at+1)
	d.scale = slices.Delete(d.scale, at, at+1)
	if n := len(d.names) + 1; seen <= n {
		return nil, fmt.Errorf("a regression with %d coefficients needs more rows than that, and column %q has %d values",
			n, target.Name, seen)
	}
	return d, nil
}

func targetOf(data *table.Table, s Settings) (table.Column, error) {
	if s.Target == "" {
		return table.Column{}, errors.New("a regression needs a target: the column to explain")
	}
	target, err := data.Column(s.Target)
	switch {
	case err != nil:
	case target.Fault != nil:
		err = target.Fault
	case target.Name == s.Sequence:
		err = fmt.Errorf("column %q cannot be both the target and the sequence", target.Name)
	case !target.Numeric():
		err = fmt.Errorf("the target %q holds text, not numbers", target.Name)
	}
	return target, err
}

// weighted is the sum of the standardised inputs times the weights.
func (d *design) weighted(weights []float64) *model.Var {
	var terms []*model.Var
	for _, part := range d.parts {
		own := make([]float64, len(part.columns))
		for at, j := range part.columns {
			own[at] = weights[j] / d.scale[j]
		}
		terms = append(terms, nodes.Dot(part.centred, part.centred.Graph().Const(own...)))
	}
	return nodes.Sum(terms[0], terms[1:]...)
}

// line declares the linear function whose coefficients are those of a 1 and the inputs, whitened over the rows that
// have a target. It also returns the matrix that takes them to the coefficients of the columns as they are.
func (d *design) line(whitened *model.Var) (line *model.Var, toBeta []float64, err error) {
	g, p := whitened.Graph(), len(d.names)
	if p == 0 {
		return nodes.At(whitened, 0), []float64{1}, nil
	}
	if d.filled, err = d.standardised(g.Data()); err != nil {
		return nil, nil, err
	}
	if d.parts, err = d.declareInputs(g, d.filled, d.target); err != nil {
		return nil, nil, err
	}
	basis, err := d.orthonormalise(g.Data(), d.filled, d.target)
	if err != nil {
		return nil, nil, err
	}
	slopes := mat.NewDense(p+1, p, nil)
	slopes.Apply(func(j, i int, _ float64) float64 { return basis.At(j, i+1) / d.scale[i] }, slopes)
	for j := range p + 1 {
		toBeta = append(append(toBeta, basis.At(j, 0)-floats.Dot(slopes.RawRowView(j), d.centre)),
			slopes.RawRowView(j)...)
	}
	offsets := g.Const(mat.Col(nil, 0, basis)...)
	if len(d.parts) == 1 {
		design := nodes.Linear(d.parts[0].centred, g.Array(mat.DenseCopyOf(slopes.T()).RawMatrix().Data, p, p+1))
		return nodes.Dot(nodes.Sum(design, offsets), whitened), toBeta, nil
	}
	// To whiten uncertain inputs would cost p^4 in each row, so each part meets its own slopes.
	var terms []*model.Var
	for _, part := range d.parts {
		own := mat.NewDense(p+1, len(part.columns), nil)
		own.Apply(func(j, at int, _ float64) float64 { return slopes.At(j, part.columns[at]) }, own)
		terms = append(terms, nodes.Dot(part.centred, nodes.Linear(whitened, g.Array(own.RawMatrix().Data, p+1, len(part.columns)))))
	}
	return nodes.Sum(nodes.Dot(offsets, whitened), terms...), toBeta, nil
}

// orthonormalise applies Gram-Schmidt to a column of ones and the columns of x. Row j of the result holds the
// coefficients of those in the jth orthogonal column, whose mean square is 1.
func (c channels) orthonormalise(data *table.Table, x *mat.Dense, target []float64) (*mat.Dense, error) {
	p := len(c.names)
	basis, columns := mat.NewDense(p+1, p+1, nil), make([][]float64, p+1)
	for j := range columns {
		for row, y := range target {
			if value := 1.0; !math.IsNaN(y) {
				if j > 0 {
					value = x.At(row, j-1)
				}
				columns[j] = append(columns[j], value)
			}
		}
		column, coefficients, rows := columns[j], basis.RawRowView(j), data.Total(float64(len(columns[j])))
		coefficients[j] = 1
		if _, sd, _ := data.Moments(column); j > 0 && sd == 0 {
			return nil, fmt.Errorf("column %q is constant, so its coefficient cannot be told from the intercept; leave it out", c.names[j-1])
		}
		for i, earlier := range columns[:j] {
			overlap := data.Total(floats.Dot(column, earlier)) / rows
			floats.AddScaled(column, -overlap, earlier)
			floats.AddScaled(coefficients, -overlap, basis.RawRowView(i))
		}
		size := math.Sqrt(data.Total(floats.Dot(column, column)) / rows)
		// A column far from zero is known only to the rounding of its offset.
		if j > 0 && size < collinear+1e-15*math.Abs(c.centre[j-1])/c.scale[j-1] {
			return nil, fmt.Errorf("column %q is a linear combination of the columns before it, so their coefficients cannot be told apart; leave it out", c.names[j-1])
		}
		floats.Scale(1/size, column)
		floats.Scale(1/size, coefficients)
	}
	return basis, nil
}
