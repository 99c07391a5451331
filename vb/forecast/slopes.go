package forecast

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/internal/tile"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/vb"
)

// slopeStep is the distance, in sds, by which the global latents move for a finite difference.
const slopeStep = 1e-3

// sensitivity finds how a row's unknowns would move with the global latents, along each direction of the fit's
// corrected covariance. Data often fix only the sum of a state and a global effect, such as a level and a season. A
// path that drew the two independently would add up errors that cancel.
//
// At the optimum the gradient g of the row's cost is zero, and it stays so if the means move by -Sigma dg. On a linear
// model that is exact.
type sensitivity struct {
	gradient vectors
	// runners compute the gradient with the global latents at their means, and then moved along each direction.
	runners []*tile.Runner
}

func newSensitivity(u *update) (*sensitivity, error) {
	s := &sensitivity{}
	p := &program{}
	mean := p.input("mean", u.mean).Frozen()
	source := u.source(p)
	source.joint = model.Joint(mean, p.input("covariance", u.covariance))
	source.points = map[*model.Var][]float64{}
	err := engine.Lower(u.fit.Graph, source, p.input("age", u.age), func(view *vb.View) {
		s.gradient = p.output(expr.Gradient(u.rowCost(view).SumRows(), mean)[0])
	})
	if err != nil {
		return nil, err
	}
	if err := u.sampling().Prepare(&p.Runner); err != nil {
		return nil, err
	}
	for direction := -1; direction < u.directions; direction++ {
		for v, point := range source.points {
			copy(point, u.parts[v].mean())
			if shifts := u.shifts[v.Name]; shifts != nil && direction >= 0 {
				floats.AddScaled(point, slopeStep, shifts[direction*len(point):][:len(point)])
			}
		}
		moved := p.Fork()
		moved.Before()
		s.runners = append(s.runners, moved)
	}
	return s, nil
}

// slopes gives those of the posterior that the update has just found from a prior of the given precision.
func (u *update) slopes(prior belief, precision *mat.SymDense, posterior belief) ([][]float64, error) {
	isKept := func(slot lagged) bool { return u.depth(slot.node) > 0 }
	if u.directions == 0 || u.NoForecasts || !slices.ContainsFunc(u.slots, isKept) {
		return nil, nil
	}
	if u.sensitivity == nil {
		var err error
		if u.sensitivity, err = newSensitivity(u); err != nil {
			return nil, err
		}
	}
	s := u.sensitivity
	forces := newSlopes(u.size, u.directions) // -dg
	unmoved := make([]float64, u.size)
	s.runners[0].Run(0, 0)
	s.gradient.read(unmoved, u.best)
	for direction, runner := range s.runners[1:] {
		runner.Run(0, 0)
		for i := range forces {
			forces[i][direction] = (unmoved[i] - s.gradient.element(i)[u.best]) / slopeStep
		}
	}
	for j, moved := range prior.slopes {
		for i := range prior.slopes {
			floats.AddScaled(forces[i], precision.At(i, j), moved)
		}
	}
	slopes := newSlopes(u.size, u.directions)
	for i := range slopes {
		for j, force := range forces {
			floats.AddScaled(slopes[i], posterior.covariance.At(i, j), force)
		}
	}
	return slopes, nil
}

func newSlopes(unknowns, directions int) [][]float64 {
	return slices.Collect(slices.Chunk(make([]float64, unknowns*directions), directions))
}
