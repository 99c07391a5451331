package forecast

import (
	"math"

	"example.com/ensemble/model"
)

const (
	// A row is surprising if it costs more than a fitted row by this many nats plus the root of its number of values.
	surprise = 4
	// A hypothesis takes over when it leads by winningLead nats, and ends when it trails by as many or has had its
	// rows. After provingRows, a new surprise replaces one that is not ahead.
	winningLead                 = 10
	provingRows, hypothesisRows = 5, 30
)

// hypothesis is a second state that started afresh at a surprising row. One Gaussian can lose a nonlinear system's
// track, and with little noise in the dynamics it never finds it again. So the filter changes to the second state once
// that has predicted the rows since clearly better. A linear filter is exact, and needs none.
type hypothesis struct {
	state, before belief // after the latest row, and before it
	taken         int
	lead          float64
}

// advanceHypothesis gives any hypothesis the latest row, and returns its cost. One that fails is dropped.
func (f *Filter) advanceHypothesis() float64 {
	r := f.hypothesis
	if r == nil {
		return 0
	}
	state, cost, err := f.advance(r.state, r.taken)
	if r.before, r.state, r.taken = r.state, state, r.taken+1; err != nil {
		f.hypothesis = nil
	}
	return cost
}

// judgeHypothesis compares the latest row's costs, or starts a hypothesis at the next row if this one was surprising.
func (f *Filter) judgeHypothesis(cost float64) (err error) {
	r, reach := f.hypothesis, 0
	usual, values := 0.0, 0
	for _, v := range f.perRow {
		reach, usual = max(reach, f.depth(v)), usual+f.fit.Costs[v.Name]/float64(f.fit.Data.Rows())
		if v.Role == model.Observed {
			values += len(v.Columns)
		}
	}
	surprised := f.cost > usual+surprise+math.Sqrt(float64(values))
	if r != nil && r.taken > reach { // its first rows have no past, so their costs do not compare
		if r.lead += f.cost - cost; r.lead > winningLead {
			f.hypothesis = nil
			f.state, _, err = f.advance(r.before, f.age) // again, so that queries see it
			return err
		}
		if rows := r.taken - reach; r.lead < -winningLead || rows > hypothesisRows || surprised && rows > provingRows &&
			r.lead < 1 {
			f.hypothesis = nil
		}
	}
	if f.hypothesis == nil && surprised && f.latest.nonlinear && f.age >= reach && len(f.state.unknowns) > 0 {
		f.hypothesis = &hypothesis{}
	}
	return nil
}
