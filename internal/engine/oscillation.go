package engine

import "math"

// The fixed point of a variance that passes through a nonlinearity can be overshot again and again, and the swings
// then show in the means' gradient, where they spoil the history. So each such global variance has a rate, which
// falls when its step turns back by more than a trifle, and otherwise recovers.
const (
	rateShrink, rateGrowth = 0.5, 1.1
	leastRate              = 0.01
	triflingStep           = 0.02 // of the precision
)

// dampOscillation scales the current point's steps of the precisions by their rates. If a step has just been
// taken, it first adapts the rates.
func (l *learner) dampOscillation(stepped bool) {
	next := 0
	for _, b := range l.blocks {
		if b.perRow || b.exact || !b.independent {
			continue
		}
		for at := b.precision.offset; at < b.precision.offset+b.size; at, next = at+1, next+1 {
			if next == len(l.Rates) {
				l.Rates = append(l.Rates, 1)
			}
			switch rate := &l.Rates[next]; {
			case !stepped:
			case l.step[at]*l.trialStep[at] < 0 && math.Abs(l.step[at]) > triflingStep*l.precision[at]:
				*rate = max(*rate*rateShrink, leastRate)
			default:
				*rate = min(*rate*rateGrowth, 1)
			}
			l.step[at] *= l.Rates[next]
		}
	}
}

// restart finds the step and the direction from the current point.
func (l *learner) restart() error {
	if err := l.refresh(); err != nil {
		return err
	}
	l.dampOscillation(false)
	l.findDirection(0)
	return nil
}
