package engine

import (
	"context"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/internal/posterior"
	"example.com/ensemble/internal/sampling"
	"example.com/ensemble/internal/tile"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

// Response holds error bars corrected by linear response: the covariance of the means is their block of the inverse
// Hessian of C over all of q's parameters. That restores the correlations that q leaves out.
type Response struct {
	// Nodes are the small global latents, and Covariance is the row-major covariance of their elements, end to end.
	Nodes      []string  `json:"nodes"`
	Covariance []float64 `json:"covariance"`
	// Others are latents too large to solve for. They keep q's covariance, and gain what they share with the Nodes.
	Others []string `json:"others,omitempty"`
	// Shifts hold, for each of the Others, how its elements move with z, where the Nodes move by L z and L is the
	// Cholesky factor of their covariance. Each is a row-major matrix with one row for each element of z.
	Shifts [][]float64 `json:"shifts,omitempty"`
	// Skews reshape those of the Nodes that are log scales, where their exact posterior is seen to be lopsided.
	Skews map[string]Skew `json:"skews,omitempty"`
}

const (
	// A node that is not in a joint block is solved for if it has at most smallNode elements.
	smallNode = 64
	// mostSolved is the most elements that are solved for, and mostShifts the most numbers in [Response.Shifts].
	mostSolved, mostShifts = 320, 1 << 22
	// responseTolerance is the relative residual of a column. The error of a variance is about its square.
	responseTolerance = 2e-3
	// Finishing a fit may take as many sweeps as make up assessmentWork, and at least leastAssessment.
	assessmentWork, leastAssessment = 4e9, 400
	// mostAssessed is the most parameters of q for which it is tried; its vectors are several times the posterior.
	mostAssessed = 2e7
)

// Assess finishes a fit that the engine has just completed, if it has converged. Within a budget of work it solves
// for the optimum to full precision, and sets [Snapshot.Response] and [Snapshot.ParetoK]. [Learn] and [Resume] call it.
func (e *Engine) Assess(ctx context.Context, f *Snapshot) error {
	l := e.learner
	if !f.Converged || e.options.HoldGlobals || len(e.blocks) == 0 || l.parameters() > mostAssessed {
		return nil
	}
	defer l.passes.Start(e.options.Threads)()
	defer func(sweep *tile.Runner) { l.sweep, l.pace, l.covariance = sweep, posterior.Cautious, nil }(l.sweep)
	budget := int(assessmentWork / l.programWork(l.sweep))
	c, err := l.newCurvature(budget / 4)
	if err != nil {
		return err
	}
	err = c.assess(ctx, f, max(budget, leastAssessment))
	c.visit(nil, 0)
	e.changed()
	return err
}

func (c *curvature) assess(ctx context.Context, f *Snapshot, budget int) error {
	if c.budget >= leastAssessment {
		if err := c.polish(ctx); err != nil {
			return err
		}
	}
	cost := c.visit(nil, 0)
	polished := c.Snapshot()
	f.Posterior = polished.Posterior
	if cost < f.Cost {
		f.Cost, f.Costs, f.Trace[len(f.Trace)-1] = cost, polished.Costs, cost
	}
	c.budget = budget
	solved, columns, err := c.columns(ctx)
	if err != nil {
		return err
	}
	factor := c.respond(f, solved, columns)
	if leaves, err := c.leavesTheData(f.Response); err != nil {
		return err
	} else if leaves {
		f.Response = nil
		solved = nil
		factor = nil
	}
	wide := c.wideLogScales(solved, factor)
	if err := c.keepMeanScales(f.Response, wide); err != nil {
		return err
	}
	return c.diagnose(ctx, f, solved, factor, wide)
}

// leavesTheData reports whether a response makes the data far less likely than q does. That happens where the
// posterior follows a curved ridge, as that of a product of two vague latents does, and the response its tangent.
// Under a right Gaussian the data's expected cost exceeds q's by at most half a nat for each latent. A model with
// latents or components in its rows is not judged, because a view does not move those with the response.
func (c *curvature) leavesTheData(r *Response) (bool, error) {
	const slack = 10 // nats, for the posterior's departure from a Gaussian
	coupled := slices.ContainsFunc(c.random, func(v *model.Var) bool {
		_, is := v.Node.(model.Coupled)
		return is
	})
	if r == nil || coupled || slices.ContainsFunc(c.blocks, func(b *block) bool { return b.perRow }) {
		return false, nil
	}
	c.visit(nil, 0)
	var costs []float64
	for _, response := range []*Response{nil, r} {
		cost, err := c.Query(func(v *View) []*expr.Expr {
			v.Correct(response)
			total := v.Builder().Const(0)
			for _, node := range c.random {
				if node.Role == model.Observed {
					total = total.Add(v.Total(v.Cost(node).Sum()))
				}
			}
			return []*expr.Expr{total}
		})
		if err != nil {
			return false, err
		}
		costs = append(costs, cost[0][0])
	}
	return !(costs[1]-costs[0] < c.unknowns()+slack), nil
}

// columns solves for the small global blocks, the smallest first, until the budget is spent. It returns their
// places among the means, and the means' part of the inverse Hessian's column for each place.
func (c *curvature) columns(ctx context.Context) (solved []*block, columns [][]float64, err error) {
	blocks := slices.DeleteFunc(slices.Clone(c.blocks), func(b *block) bool {
		return b.perRow || b.independent && b.size > smallNode
	})
	slices.SortStableFunc(blocks, func(a, b *block) int { return a.size - b.size })
	for _, b := range blocks {
		done, cheapest := len(columns), math.MaxInt
		// A column takes at least one product with the Hessian, which is two sweeps.
		if done+b.size > mostSolved || 2*b.size > c.budget || float64(done+b.size)*c.parameters() > 4*mostAssessed {
			break
		}
		for i := range b.size {
			force := make([]float64, len(c.point))
			force[b.mean.offset+i] = 1
			before := c.budget
			column, err := c.solve(ctx, force, responseTolerance)
			cheapest = min(cheapest, before-c.budget)
			if errors.Is(err, errOverBudget) || i >= 4 && cheapest*(b.size-i-1) > c.budget {
				return solved, columns[:done], nil
			} else if errors.Is(err, errNoMinimum) {
				return nil, nil, nil
			} else if err != nil {
				return nil, nil, err
			}
			columns = append(columns, slices.Clone(column[:len(c.mean)]))
		}
		solved = append(solved, b)
	}
	return solved, columns, nil
}

// respond sets the fit's response. It returns the columns times the inverse transposed Cholesky factor of the
// covariance: each of its rows is how all the means move with one independent standard normal number.
func (c *curvature) respond(f *Snapshot, solved []*block, columns [][]float64) [][]float64 {
	r, n := &Response{}, len(columns)
	var places []int
	for _, b := range solved {
		r.Nodes = append(r.Nodes, b.names()...)
		places = append(places, expr.Table(b.size, func(i int) int { return b.mean.offset + i })...)
	}
	for i := range n * n {
		r.Covariance = append(r.Covariance, (columns[i/n][places[i%n]]+columns[i%n][places[i/n]])/2)
	}
	root := r.root()
	if root == nil {
		return nil
	}
	for i, column := range columns {
		for j, earlier := range columns[:i] {
			floats.AddScaled(column, -root.At(i, j), earlier)
		}
		floats.Scale(1/root.At(i, i), column)
	}
	for i, column := range columns {
		for j, place := range places {
			column[place] = root.At(j, i)
		}
	}
	room := mostShifts
	for _, b := range c.blocks {
		// The sources of a row can often be rotated with the weights, and are reported as seen from those weights.
		if slices.Contains(solved, b) || b.perRow && (b.size > 1 || b.chain != nil || c.data.allRows != float64(c.data.rows)) {
			continue
		}
		for _, v := range b.vars {
			var shifts []float64
			size := v.Shape().Size()
			if b.perRow {
				size *= c.data.rows
			}
			if v.Role != model.Latent || n*size > room {
				continue
			}
			for _, column := range columns {
				shifts = append(shifts, field{&c.means, &column, b.mean.part(b.offset(v), v.Shape().Size())}.get()...)
			}
			r.Others, r.Shifts, room = append(r.Others, v.Name), append(r.Shifts, shifts), room-len(shifts)
		}
	}
	f.Response = r
	return columns
}

// size is the number of elements in the Nodes.
func (r *Response) size() int { return int(math.Sqrt(float64(len(r.Covariance)))) }

// root is the Cholesky factor of the covariance, or nil if there is none.
func (r *Response) root() *mat.TriDense {
	n := r.size()
	var cholesky mat.Cholesky
	if n == 0 || n*n != len(r.Covariance) || !cholesky.Factorize(mat.NewSymDense(n, r.Covariance)) {
		return nil
	}
	var root mat.TriDense
	cholesky.LTo(&root)
	return &root
}

// check reports whether the response belongs to the graph and its number of rows.
func (r *Response) check(g *model.Graph, rows int) error {
	misfit, n := errors.New("the fit's corrected error bars do not match its model"), 0
	if len(r.Shifts) != len(r.Others) || r.root() == nil {
		return misfit
	}
	for i, name := range slices.Concat(r.Nodes, r.Others) {
		v := g.Var(name)
		if v == nil || v.Role != model.Latent || v.Shape().PerRow && i < len(r.Nodes) {
			return misfit
		}
		size := v.Shape().Size()
		if v.Shape().PerRow {
			size *= rows
		}
		if i < len(r.Nodes) {
			n += size
		} else if len(r.Shifts[i-len(r.Nodes)]) != n*size {
			return misfit
		}
	}
	if n != r.size() {
		return misfit
	}
	return nil
}

// Directions gives, for each of the Nodes and Others, how its elements move with independent standard normal numbers:
// a row-major matrix with one row for each number. It also returns their count. A nil response has none.
func (r *Response) Directions(g *model.Graph) (shifts map[string][]float64, count int) {
	if r == nil {
		return nil, 0
	}
	shifts = map[string][]float64{}
	root := r.root()
	from := 0
	for _, name := range r.Nodes {
		size := g.Var(name).Shape().Size()
		shifts[name] = make([]float64, r.size()*size)
		for i := range shifts[name] {
			shifts[name][i] = root.At(from+i%size, i/size)
		}
		from += size
	}
	for i, name := range r.Others {
		shifts[name] = r.Shifts[i]
	}
	return shifts, r.size()
}

// Correct makes the view see the global latents with a fit's corrected covariance; a nil response changes nothing.
// Call it before anything else is asked of the view. It suits values that depend on no latent of a row.
func (v *View) Correct(r *Response) {
	if r == nil {
		return
	}
	shifts, n := r.Directions(v.graph)
	b := v.Builder()
	unit := model.Independent(b.Fill(0, n), b.Fill(1, n)).Shared()
	for i, name := range slices.Concat(r.Nodes, r.Others) {
		node := v.graph.Var(name)
		if node.Shape().PerRow {
			continue
		}
		m := v.Moments(node)
		if i < len(r.Nodes) {
			m = model.Known(m.Mean)
		}
		m = m.Add(unit.MatMul(model.Known(b.Const(shifts[name]...)), n)).Shared()
		m.Dims = node.Shape().Dims
		v.known[instance{node, 0}] = m
	}
}

// apply corrects q's marginals. A value that follows from global latents is found again from their corrected
// covariance, and a latent of each row gains what it shares with them.
func (r *Response) apply(e *Engine, names []string, marginals []Marginal) error {
	var following []string
	var places []int
	for i, name := range names {
		if sampling.FollowsGlobals(e.graph.Var(name)) {
			following = append(following, name)
			places = append(places, i)
		} else if j := slices.Index(r.Others, name); j >= 0 {
			for at, shift := range r.Shifts[j] {
				sd := &marginals[i].SD[at%len(marginals[i].SD)]
				*sd = math.Hypot(*sd, shift)
			}
		}
	}
	if following == nil {
		return nil
	}
	corrected, err := e.marginals(func(v *View) { v.Correct(r) }, following)
	for i, m := range corrected {
		marginals[places[i]] = m
	}
	return err
}

// sampler returns a function that draws deviations from the fit's posterior means, by node. Those of the Nodes take
// the place of q's; those of the Others are to be added to a draw from q, and hold all the fit's rows if the node has
// a value for each.
func (r *Response) sampler(g *model.Graph, wanted func(name string) bool) func(*rand.Rand) map[string][]float64 {
	shifts, n := r.Directions(g)
	maps.DeleteFunc(shifts, func(name string, _ []float64) bool { return !wanted(name) })
	return func(rng *rand.Rand) map[string][]float64 {
		z := normals(n, rng)
		deviations := make(map[string][]float64, len(shifts))
		for name, matrix := range shifts {
			deviation := make([]float64, len(matrix)/n)
			for i, x := range z {
				floats.AddScaled(deviation, x, matrix[i*len(deviation):][:len(deviation)])
			}
			deviations[name] = deviation
		}
		return deviations
	}
}

func normals(n int, rng *rand.Rand) []float64 {
	z := make([]float64, n)
	for i := range z {
		z[i] = rng.NormFloat64()
	}
	return z
}
