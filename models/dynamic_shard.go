package models

import (
	"fmt"

	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// startingRows returns the table on which processes that share a series open a model: all of it in each of them,
// unless the opening needs only its first rows.
func (d dynamic) startingRows(data *table.Table, plain bool) (*table.Table, error) {
	switch {
	case data.Shard == nil || !plain && data.AllRows() > 2*openingRows:
		return data, nil
	case data.AllRows() > longRows:
		return nil, fmt.Errorf("several processes cannot start %s on over %d rows with parts of its own or exact sweeps; fit some sequences first, and resume from that", d.name, longRows)
	}
	return data.Whole(), nil
}

// dealt returns an engine on a process's share of the rows that e holds, or e if those are the same.
func dealt(e *vb.Engine, rows, share *table.Table, o vb.Options) (*vb.Engine, error) {
	if rows == share {
		return e, nil
	}
	next, err := vb.New(e.Graph(), share, o)
	if err == nil {
		next.Load(vb.TakeRows(e.Posterior(), rows, share.Shard.Places))
		next.Follow(e)
	}
	return next, err
}
