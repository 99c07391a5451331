package infer

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/internal/decompose"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/table"
)

const (
	// The training rows that serve as starts are dealt into groups. The nearest of each group is a candidate, so a
	// row's candidates are close to it but need not be close to one another.
	candidates   = 8
	rowsPerGroup = 128
	// farthest is the most standard deviations for which one cell counts in a distance.
	farthest = 1e3
)

// timeWindow lists the rows around a row that describe it in a dynamic model, whose state one row may not show.
var timeWindow = []int{0, -1, 1, -3, 3}

// library finds the training rows that are nearest to new ones.
type library struct {
	columns []string
	window  []int
	scaling decompose.Scaling
	rows    []int // of the training data, group after group
	// weights make the scores 2 x.r - seen.r^2, which fall as the distance from x to each row r grows.
	weights []float64
}

func newLibrary(g *model.Graph, training *table.Table, latents int, dynamic bool) (*library, error) {
	l := &library{window: timeWindow[:1]}
	if dynamic {
		l.window = timeWindow
	}
	for _, v := range g.Vars() {
		if v.Levels == nil {
			l.columns = append(l.columns, v.Columns...)
		}
	}
	order := rand.New(rand.NewPCG(0, 0)).Perm(training.Rows())
	for i := range candidates * min(rowsPerGroup, (len(order)+candidates-1)/candidates) {
		l.rows = append(l.rows, order[i%len(order)])
	}
	if len(l.columns) == 0 {
		return l, nil
	}
	x, err := l.describe(training, l.rows)
	if err != nil {
		return nil, err
	}
	x, l.scaling = decompose.Standardise(x)
	rows, width := x.Dims()
	if x, err = decompose.FillLowRank(x, min(latents, (width+1)/2, rows)); err != nil {
		return nil, err
	}
	l.weights = make([]float64, 2*width*rows)
	for j := range width {
		for i := range rows {
			r := x.At(i, j)
			l.weights[j*rows+i], l.weights[(width+j)*rows+i] = 2*r, -r*r
		}
	}
	return l, nil
}

// describe returns the cells by which rows are compared.
func (l *library) describe(data *table.Table, rows []int) (*mat.Dense, error) {
	x, last := mat.NewDense(len(rows), len(l.columns)*len(l.window), nil), data.Rows()-1
	for j, name := range l.columns {
		c, err := data.Column(name)
		if err != nil {
			return nil, err
		}
		for w, offset := range l.window {
			for i, row := range rows {
				x.Set(i, j*len(l.window)+w, c.Values[min(max(row+offset, 0), last)])
			}
		}
	}
	return x, nil
}

// nearest returns the candidates of each of the given rows, as rows of the training data, the nearest first.
func (l *library) nearest(data *table.Table, rows []int) ([][candidates]int, error) {
	found, group := make([][candidates]int, len(rows)), len(l.rows)/candidates
	scores := mat.NewDense(len(rows), 2*candidates, nil) // each group's best score, then the places of those
	if len(l.columns) > 0 {
		x, err := l.describe(data, rows)
		if err != nil {
			return nil, err
		}
		if scores, err = l.search(l.scaling.Apply(x), group); err != nil {
			return nil, err
		}
	}
	for i := range found {
		score, order := scores.RawRowView(i), found[i][:]
		for n := range order {
			order[n] = n
		}
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(score[b], score[a]) })
		for n, g := range order {
			order[n] = l.rows[g*group+int(score[candidates+g])]
		}
	}
	return found, nil
}

func (l *library) search(x *mat.Dense, group int) (*mat.Dense, error) {
	places := make([]float64, len(l.rows))
	for i := range places {
		places[i] = float64(i % group)
	}
	pass, err := decompose.NewRowPass(x, len(l.weights), func(row, weights, _ *expr.Expr) *expr.Expr {
		constant := row.Builder().Const
		seen := row.Less(constant(math.Inf(1)))
		row = seen.Select(row, row.Zero()).AtLeast(-farthest).Min(constant(farthest))
		scores := expr.Concat(row, seen).MatMul(weights, 2*row.Size())
		best := scores.MaxAcross(group)
		return expr.Concat(best, scores.Less(best.Repeat(group)).Select(constant(0), constant(places...)).MaxAcross(group))
	})
	if err != nil {
		return nil, err
	}
	return pass.Run(l.weights), nil
}

func (l *library) dynamic() bool { return len(l.window) > 1 }
