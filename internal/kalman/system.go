package kalman

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/nodes"
)

// The sizes of a system.
const (
	States   = 2
	Channels = 3
)

// The parameters. A matrix has one row for each input.
var (
	first      = model.Normal{Mean: 0.5, SD: 2}
	dynamics   = [][]float64{{0.8, 0.3, -0.4, 0.7}, {-0.2, 0.1, 0, 0.15}} // by lag
	control    = []float64{0.5, -1}
	innovation = []float64{0.3, 0.6}
	mixing     = []float64{1, 0.5, -1, 0, 2, 0.7}
	noise      = []float64{0.4, 1, 0.2}
)

// System is s(t) = sum over the lags of s(t-lag) A + u(t) B + innovation and y(t) = s(t) C + noise, with its data.
type System struct {
	Lag  int // 1 or 2
	Ages []int
	U    []float64
	Y    [][]float64 // NaN is a hole
}

// Random makes sequences of the given lengths, with holes and whole missing rows.
func Random(rng *rand.Rand, lag int, lengths ...int) *System {
	s := &System{Lag: lag}
	for _, length := range lengths {
		for age := range length {
			row, missing := make([]float64, Channels), rng.Float64() < 0.1
			for j := range row {
				if row[j] = 2 * rng.NormFloat64(); missing || rng.Float64() < 0.2 {
					row[j] = math.NaN()
				}
			}
			s.Ages, s.U, s.Y = append(s.Ages, age), append(s.U, rng.NormFloat64()), append(s.Y, row)
		}
	}
	return s
}

// step gives z(t) = F z(t-1) + drive + N(0, Q), for z the latest states end to end, newest first.
func (s *System) step(t int) (f, q *mat.Dense, drive *mat.VecDense) {
	n := States * s.Lag
	f, q, drive = mat.NewDense(n, n, nil), mat.NewDense(n, n, nil), mat.NewVecDense(n, nil)
	for i := States; i < n; i++ {
		if s.Ages[t] == 0 {
			q.Set(i, i, 1) // nothing reads these
		} else {
			f.Set(i, i-States, 1)
		}
	}
	for i := range States {
		if s.Ages[t] < s.Lag {
			drive.SetVec(i, first.Mean)
			q.Set(i, i, first.SD*first.SD)
			continue
		}
		drive.SetVec(i, s.U[t]*control[i])
		q.Set(i, i, innovation[i]*innovation[i])
		for j := range n {
			f.Set(i, j, dynamics[j/States][j%States*States+i])
		}
	}
	return f, q, drive
}

func (s *System) reading(channel int) *mat.VecDense {
	h := mat.NewVecDense(States*s.Lag, nil)
	for i := range States {
		h.SetVec(i, mixing[i*Channels+channel])
	}
	return h
}

// Table has the columns run, u, y1, y2 and y3.
func (s *System) Table() *table.Table {
	var values []float64
	run := 0.0
	for t, row := range s.Y {
		if s.Ages[t] == 0 {
			run++
		}
		values = append(append(values, run, s.U[t]), row...)
	}
	return table.FromRows([]string{"run", "u", "y1", "y2", "y3"}, values)
}

// Graph is the system as a model, whose latent is "state".
func (s *System) Graph() *model.Graph {
	g := model.New(s.Table())
	g.Sequence = "run"
	mean := nodes.Product(g.Columns("u"), g.Const(control...))
	for lag := range s.Lag {
		mean = nodes.Sum(mean, nodes.Linear(nodes.Delay(g.Ref("state"), lag+1), g.Array(dynamics[lag], States, States)))
	}
	state := g.Latent("state", nodes.Gaussian(mean, g.SD(innovation...)), model.Rows(States))
	state.First = &first
	g.Observe("y", nodes.Gaussian(nodes.Linear(state, g.Array(mixing, States, Channels)), g.SD(noise...)), "y1", "y2", "y3")
	return g
}
