package nodes

import (
	"math"
	"slices"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/frame"
)

// previewRows is about the most rows from which a typical value and spread are found.
const previewRows = 8192

// excerpt is some rows of a table, whose other rows supply their past.
type excerpt struct {
	all  *frame.Table
	rows []int
	// chosen holds those rows alone. It is a shard if the table is one.
	chosen *frame.Table
}

func sampleOf(data *frame.Table) excerpt {
	chosen, rows := data.Sample(previewRows)
	return excerpt{data, rows, chosen}
}

// oneSDApart has two rows, in which each numeric column is one sd below and above its mean. All else is missing.
func oneSDApart(g *model.Graph) excerpt {
	pair := &frame.Table{}
	for _, c := range g.Data().Columns {
		mean, sd, seen := g.Data().Moments(c.Values)
		if seen == 0 {
			mean = math.NaN()
		}
		pair.Columns = append(pair.Columns, frame.Column{Name: c.Name, Values: []float64{mean - sd, mean + sd}})
	}
	return excerpt{pair, []int{0, 1}, pair}
}

// preview works out the values of variables in some rows, before anything is learned. NaN is a value that is not
// known.
type preview struct {
	excerpt
	// atPriors takes each latent at its prior mean. Otherwise, and if that depends on its past, it is not known.
	atPriors bool
	builder  expr.Builder
	columns  map[*expr.Expr][]float64
	known    map[lagged]model.Moments
}

// lagged is a variable as it was some rows earlier.
type lagged struct {
	v   *model.Var
	lag int
}

func newPreview(rows excerpt, atPriors bool) *preview {
	return &preview{
		excerpt: rows, atPriors: atPriors,
		columns: map[*expr.Expr][]float64{}, known: map[lagged]model.Moments{},
	}
}

// values are those of a variable, one row after another, in the rows of all processes.
func (p *preview) values(v *model.Var) []float64 {
	own := expr.Evaluate(len(p.rows), p.columns, p.moments(lagged{v, 0}).Mean.Spread())[0]
	return frame.Join(p.chosen, own)
}

// prospect gives the mean and the root mean square of each of a variable's elements, where it is known.
func (p *preview) prospect(v *model.Var) model.Prospect {
	values := p.values(v)
	squares := each(len(values), func(i int) float64 { return values[i] * values[i] })
	dims := v.Shape().Dims
	meanSquares := model.HintOf(dims, squares).Centre
	size := each(len(meanSquares), func(i int) float64 { return math.Sqrt(meanSquares[i]) })
	return model.Prospect{Shape: v.Shape(), Mean: model.HintOf(dims, values).Centre, Size: size}
}

func (p *preview) moments(at lagged) model.Moments {
	if m, ok := p.known[at]; ok {
		return m
	}
	v, shape := at.v, at.v.Shape()
	inputs := func() []model.Moments {
		in := make([]model.Moments, len(v.Inputs))
		for i, input := range v.Inputs {
			in[i] = p.moments(lagged{input, at.lag + v.Lag()})
		}
		return in
	}
	var value *expr.Expr
	switch {
	case v.Role == model.Constant:
		value = p.builder.Const(v.Values...)
	case v.Columns != nil:
		value = p.builder.Input(v.Name, shape.Size(), true)
		p.columns[value] = p.read(at)
	case v.Role == model.Derived:
		value = v.Node.(model.Function).Moments(inputs()).Mean
	case p.atPriors && (at.lag == 0 || !shape.PerRow):
		value, _ = v.Node.(model.Distribution).Predict(shape.Dims, inputs())
	default:
		value = p.builder.Fill(math.NaN(), shape.Size())
	}
	m := model.Known(value)
	m.Dims = shape.Dims
	p.known[at] = m
	return m
}

// read returns a variable's cells. The past of the first rows is taken from the last, and a label is its place among
// the levels.
func (p *preview) read(at lagged) []float64 {
	groups := model.NewGroups(at.v.Levels)
	size, rows := len(at.v.Columns), p.all.Rows()
	cells := slices.Repeat([]float64{math.NaN()}, len(p.rows)*size)
	for j, name := range at.v.Columns {
		c, _ := p.all.Column(name) // the graph has read it
		for i, row := range p.rows {
			row = (row + rows - at.lag%rows) % rows
			if at.v.Levels != nil {
				cells[i*size+j] = float64(max(groups.Place(c.Label(row)), 0))
			} else if c.Numeric() {
				cells[i*size+j] = c.Values[row]
			}
		}
	}
	return cells
}
