package timeaxis

import (
	"slices"

	"example.com/ensemble/model/frame"
)

// Future returns the times of the steps after a table's last, in the columns and the form of its time axis. It
// returns nil if the rows have no times. The known grid, which may be nil, is that of a fit's own data.
func Future(t *frame.Table, sequence string, known *frame.TimeGrid, steps int) ([]frame.Column, error) {
	p, err := place(t, sequence, known)
	if p == nil {
		return nil, err
	}
	columns := p.future(steps)
	for _, other := range p.alternatives {
		if columns != nil && !slices.Equal(other.future(steps)[0].Text, columns[0].Text) {
			return nil, p.errorf("%w", errDayOrMonth)
		}
	}
	return columns, nil
}

func (p *placement) future(steps int) []frame.Column {
	last := len(p.rows) - 1
	for last >= 0 && (p.rows[last] == frame.MissingStep || !p.moments[p.rows[last]].known) {
		last--
	}
	if last < 0 {
		return nil
	}
	columns := make([]frame.Column, len(p.columns))
	for step := range steps {
		at := after(p.grid, p.moments[p.rows[last]], len(p.rows)-last+step)
		for j, cell := range p.clock.write(at, len(columns)) {
			columns[j].Name = p.columns[j].Name
			columns[j].Text = append(columns[j].Text, cell)
		}
	}
	return columns
}
