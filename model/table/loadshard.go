package table

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"example.com/ensemble/model/frame"
)

// LoadShard reads this process's share of a file: every nth row or, if a column of sequence labels is named, a run of
// whole sequences. That column is by default [Options.Sequence].
func LoadShard(path string, o Options, sequence string, p Peers) (*Table, error) {
	if path == "-" {
		return nil, errors.New("several processes cannot share standard input; give them a file")
	}
	sequence = cmp.Or(sequence, o.Sequence)
	o.Keep = func(row int) bool { return row%p.Size() == p.Rank() }
	if sequence != "" {
		cuts, err := cutSequences(path, o, sequence, p.Size())
		if err != nil {
			return nil, err
		}
		o.Keep = func(row int) bool { return row >= cuts[p.Rank()] && row < cuts[p.Rank()+1] }
	}
	t, err := Load(path, o)
	if err != nil {
		return nil, err
	}
	if t.FileRows < p.Size() {
		return nil, fmt.Errorf("%s: %d processes cannot share %d rows", path, p.Size(), t.FileRows)
	}
	if shapes := frame.Exchange(p, fmt.Sprint(t.FileRows, t.Names())); len(slices.Compact(shapes)) > 1 {
		return nil, fmt.Errorf("%s is not the same file for all processes", path)
	}
	t.Shard = &frame.Shard{Peers: p, AllRows: t.FileRows}
	for row := range t.FileRows {
		if o.Keep(row) {
			t.Shard.Places = append(t.Shard.Places, row)
		}
	}
	return t, nil
}

// cutSequences returns the bounds of that many runs of whole sequences, as even in length as their starts allow.
func cutSequences(path string, o Options, sequence string, runs int) ([]int, error) {
	o.Keep = nil
	o.Notify = nil
	o.Columns = []string{sequence}
	o.Sequence = sequence
	t, err := Load(path, o)
	if err != nil {
		return nil, err
	}
	labels, err := t.Column(t.Reading.Sequence)
	if err != nil {
		return nil, err
	}
	var starts []int
	current, started := "", map[string]bool{}
	for row, label := range labels.Text {
		if row > 0 && (label == "" || label == current) {
			continue
		}
		if started[label] {
			return nil, fmt.Errorf("column %q, row %d: sequence %q starts again; keep the rows of a sequence together",
				labels.Name, row+1, label)
		}
		current, started[label], starts = label, true, append(starts, row)
	}
	if len(starts) < runs {
		return nil, fmt.Errorf("each process takes whole sequences, and column %q has only %d for %d processes",
			labels.Name, len(starts), runs)
	}
	cuts, next := []int{0}, 0
	for run := 1; run < runs; run++ {
		even := cuts[run-1] + (t.Rows()-cuts[run-1])/(runs-run+1)
		for next++; next < len(starts)-(runs-run) && starts[next+1]-even < even-starts[next]; {
			next++
		}
		cuts = append(cuts, starts[next])
	}
	return append(cuts, t.Rows()), nil
}
