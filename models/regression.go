package models

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/nodes"
	"example.com/ensemble/vb"
)

func init() { stocks["regression"] = regression{} }

// regression explains one column by a linear function of the other numeric ones, and of groups.
type regression struct{}

const (
	// flatWidth is the prior sd of a whitened coefficient, in sds of the target. It moves no slope by more than one
	// part in 10,000 rows.
	flatWidth = 100
	// collinear is the share of a column's spread that the earlier columns must leave unexplained.
	collinear = 1e-10
	// rowsPerGroup is the fewest rows, on average, that the labels of a text column must have to count as groups.
	rowsPerGroup = 3
)

func (r regression) fit(ctx context.Context, data *table.Table, s Settings, o vb.Options) (*vb.Fit, error) {
	g, err := build(r, data, s)
	if err != nil {
		return nil, err
	}
	made := recipe{Model: "regression", Settings: s}
	f, err := vb.Learn(ctx, g, data, made.stamping(o))
	return f, errors.Join(err, made.stamp(f))
}

func (regression) resume(ctx context.Context, f *vb.Fit, r recipe, o vb.Options) (*vb.Fit, error) {
	f, err := vb.Resume(ctx, f, r.stamping(o))
	return f, errors.Join(err, r.stamp(f))
}

// add declares the coefficients of whitened inputs, whose prior and posterior are the same however the columns are
// scaled or correlated, and derives beta from them.
func (regression) add(g *model.Graph, s Settings) error {
	data := g.Data()
	target, err := targetOf(data, s)
	if err != nil {
		return err
	}
	centre, scale, seen := moments(data, target.Values)
	inputs, _ := channelsOf(data, target.Name, s.Sequence) // having no inputs is allowed
	if seen <= len(inputs.names)+1 {
		return fmt.Errorf("a regression with %d coefficients needs more rows than that, and column %q has %d values", len(inputs.names)+1, target.Name, seen)
	}
	n := len(inputs.names) + 1
	whitened := nodes.Part(g, "whitened", model.Global(n), func() model.Law {
		return nodes.Gaussian(g.Array(append([]float64{centre}, make([]float64, n-1)...), n), g.SD(flatWidth*scale))
	})
	whitened.Diagonal = false
	line, toBeta, err := inputs.line(whitened, target.Values)
	if err != nil {
		return err
	}
	nodes.Linear(whitened, g.Array(toBeta, n, n)).As("beta").Labels = append([]string{"intercept"}, inputs.names...)

	var terms []*model.Var
	for _, c := range data.Columns {
		if c.Numeric() || c.Name == s.Sequence || data.Anywhere(slices.Contains(c.Text, "")) {
			continue
		}
		if levels := len(model.AllLevels(data, c)); levels > 1 && levels*rowsPerGroup <= data.AllRows() {
			spread := g.Latent("effect."+c.Name+".spread", nodes.Gaussian(g.SD(scale), g.SD(2)))
			terms = append(terms, nodes.Gather(g.Latent("effect."+c.Name, nodes.Gaussian(g.Const(0), spread), model.Global(levels)), g.Index(c.Name)))
		}
	}
	noise := nodes.Part(g, noiseNode, model.Global(), func() model.Law { return nodes.Gaussian(g.SD(scale), g.SD(20)) })
	nodes.Exp(noise).As(noiseNode + "_sd")
	g.Observe(dataNode, nodes.Gaussian(nodes.Sum(line, terms...), noise), target.Name)
	return nil
}

func targetOf(data *table.Table, s Settings) (table.Column, error) {
	if s.Target == "" {
		return table.Column{}, errors.New("a regression needs a target: the column to explain")
	}
	target, err := data.Column(s.Target)
	if err == nil && !target.Numeric() {
		err = fmt.Errorf("the target %q holds text, not numbers", target.Name)
	}
	return target, err
}

// line declares the linear function whose coefficients are those of a 1 and the inputs, whitened over the rows that
// have a target. It also returns the matrix that takes them to the coefficients of the columns as they are.
func (c channels) line(whitened *model.Var, target []float64) (line *model.Var, toBeta []float64, err error) {
	g, p := whitened.Graph(), len(c.names)
	if p == 0 {
		return nodes.At(whitened, 0), []float64{1}, nil
	}
	x, err := c.standardised(g.Data())
	if err != nil {
		return nil, nil, err
	}
	parts, err := c.declareInputs(g, x, target)
	if err != nil {
		return nil, nil, err
	}
	basis, err := c.orthonormalise(g.Data(), x, target)
	if err != nil {
		return nil, nil, err
	}
	slopes := mat.NewDense(p+1, p, nil)
	slopes.Apply(func(j, i int, _ float64) float64 { return basis.At(j, i+1) / c.scale[i] }, slopes)
	for j := range p + 1 {
		toBeta = append(append(toBeta, basis.At(j, 0)-floats.Dot(slopes.RawRowView(j), c.centre)), slopes.RawRowView(j)...)
	}
	offsets := g.Const(mat.Col(nil, 0, basis)...)
	if len(parts) == 1 {
		design := nodes.Linear(parts[0].centred, g.Array(mat.DenseCopyOf(slopes.T()).RawMatrix().Data, p, p+1))
		return nodes.Dot(nodes.Sum(design, offsets), whitened), toBeta, nil
	}
	// To whiten uncertain inputs would cost p^4 in each row, so each part meets its own slopes.
	var terms []*model.Var
	for _, part := range parts {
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
