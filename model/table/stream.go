package table

import (
	"bufio"
	"errors"
	"fmt"
	"io"
)

// Stream reads delimited text as its rows arrive, in constant memory. It follows the rules of Read, except that the
// layout is found from the lines that have arrived with the first row, and that empty rows and totals at the end are
// delivered too.
type Stream struct {
	name    string
	text    *textReader
	builder *builder
	records *records
	order   []int
	checked []int // the columns whose faults end the stream
	row     Table
	err     error
}

// NewStream reads up to the first row of data; name is for messages.
func NewStream(r io.Reader, name string, o Options) (*Stream, error) {
	s := &Stream{name: name}
	if err := s.open(r, o.forFile(name)); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return s, nil
}

func (s *Stream) open(r io.Reader, o Options) error {
	if err := o.check(); err != nil {
		return err
	}
	if o.Transpose {
		return errors.New("rows that arrive one at a time cannot be transposed")
	}
	source, _, err := unzip(bufio.NewReaderSize(r, 64<<10))
	if err != nil {
		return err
	}
	n := newNotation(o)
	if s.text, s.records, err = openText(decodeText(source), o, n, true); err != nil {
		return err
	}
	if s.builder, err = newBuilder(s.records, s.text.separator, n, o); err != nil {
		return err
	}
	b := s.builder
	for b.named && len(b.columns) > b.least && b.columns[len(b.columns)-1].unnamed {
		b.columns = b.columns[:len(b.columns)-1] // so a value that comes there later is refused, not lost
	}
	all := &Table{Columns: make([]Column, len(b.columns))}
	for j, c := range b.columns {
		all.Columns[j] = c.Column
	}
	choice, err := selectColumns(all.Names(), o)
	if err != nil {
		return err
	}
	s.order = choice.chosenOrder(all.Columns)
	for _, j := range s.order {
		s.row.Columns = append(s.row.Columns, all.Columns[j])
		if choice.roles[j] == chosen && !o.DeferFaults {
			s.checked = append(s.checked, j)
		}
	}
	s.row.Reading = choice.reading
	notifyLabels(s.row.Columns, o)
	return nil
}

// Next waits for the next row. It returns that and any others that have already arrived, up to most in all, as a table
// that is valid until the following call. The rows before a fault come first. At the end it returns io.EOF.
func (s *Stream) Next(most int) (*Table, error) {
	b := s.builder
	for j := range b.columns {
		c := &b.columns[j]
		if c.kind == faulty { // each batch has its own chance
			c.kind = numbers
			c.Text = nil
		}
		c.Column = Column{Name: c.Name, Values: c.Values[:0], Text: c.Text[:0]}
	}
	b.held = 0
	b.textBytes = 0
	b.spare = max(most, 1)
	rows := 0
	for s.err == nil && (rows == 0 || rows < most && (len(s.records.sample) > 0 || s.text.lines.ready())) {
		s.err = s.read()
		if s.err == nil {
			rows = b.held
		}
	}
	switch {
	case rows > 0:
	case errors.Is(s.err, io.EOF):
		return nil, io.EOF
	default:
		return nil, fmt.Errorf("%s: %w", s.name, s.err)
	}
	for i, j := range s.order {
		c := b.columns[j].Column
		c.Values = c.Values[:min(len(c.Values), rows)]
		c.Text = c.Text[:min(len(c.Text), rows)]
		s.row.Columns[i] = c
	}
	nameFaults(s.row.Columns, s.name)
	return &s.row, nil
}

// read takes one record, which may not be a row.
func (s *Stream) read() error {
	r, err := s.records.next()
	if err == nil && s.builder.isRow(r) {
		err = s.builder.add(r)
	}
	if err != nil || len(s.records.sample) > 0 { // the sample as a whole has shown which columns are text
		return err
	}
	for _, j := range s.checked {
		if fault := s.builder.columns[j].Fault; fault != nil {
			return fault
		}
	}
	return nil
}
