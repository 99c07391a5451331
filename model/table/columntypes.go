package table

import (
	"bytes"
	"fmt"
)

// newBuilder finds the names and types of the columns, and returns the sample's records from the first row of data.
func newBuilder(sample []record, separator byte, n *notation, o Options) (*builder, []record, error) {
	s, header, start, err := findLayout(sample, separator, n, o)
	if err != nil {
		return nil, nil, err
	}
	sample = sample[start:]
	b := &builder{notation: n, options: o, named: header != nil, dropEmpty: header != nil, least: max(s.filled, filled(header)), texts: map[string]string{}}
	names := make([]string, max(s.width, b.least))
	for j, cell := range header[:filled(header)] {
		names[j] = string(unguard(cell))
	}
	counts := make([]tally, len(names))
	for _, r := range sample {
		for j, cell := range r.cells[:min(len(r.cells), len(names))] {
			if r.comment == nil {
				counts[j][n.kind(cell)]++
			}
		}
	}
	indexed := b.named && b.least > 1 && counts[0][number]+counts[0][word] > 0 && (names[0] == "" || names[0] == "Unnamed: 0")
	if indexed {
		names[0] = "index"
	}
	b.columns = make([]growingColumn, len(names))
	for j, name := range names {
		b.columns[j].unnamed = name == ""
	}
	names = distinctNames(names, o)
	choice, err := selectForReading(names, o)
	if err != nil {
		return nil, nil, err
	}
	if !o.Transpose {
		b.keep = o.Keep
	}
	for j, name := range names {
		c, role := &b.columns[j], choice.roles[j]
		switch c.Name, c.unlisted = name, role == unlisted; {
		case role == label || j == 0 && indexed && (role != chosen || choice.all):
			c.kind = labels
		case role == excluded || role == unlisted && (counts[j].numeric() || counts[j][word] == 0):
			c.kind = unread
		case counts[j].numeric():
			c.kind = numbers
		case counts[j][word] > 0:
			c.kind = words
		}
		if c.kind == words || c.kind == labels {
			c.Text = []string{}
		}
	}
	b.learnFrom(sample)
	return b, sample, b.checkThousands(sample)
}

// checkThousands refuses a column such as 987, 1,360, 1,292 where custom would make the marked cells fractions.
func (b *builder) checkThousands(sample []record) error {
	if b.stated || !b.semicolon && b.mark != ',' {
		return nil
	}
	for j, c := range b.columns {
		var doubtful []byte
		hundreds := false
		for _, r := range sample {
			if c.kind != numbers || j >= len(r.cells) || r.comment != nil {
				continue
			}
			cell := r.cells[j]
			if !bytes.ContainsAny(cell, ".,") {
				value, _ := parseDecimal(cell, '.')
				hundreds = hundreds || value >= 100 && value < 999
			} else if point, comma := readings(cell); point != comma {
				doubtful = nil
				break
			} else if point && bytes.IndexByte(cell, b.mark) >= 0 || point && b.mark == 0 {
				doubtful = cell
			}
		}
		if doubtful != nil && hundreds {
			return fmt.Errorf("column %q: %s may mark decimals or thousands; give --decimal , or --decimal . to name the decimal mark", c.Name, quote(doubtful))
		}
	}
	return nil
}

// learnFrom settles the decimal mark, from as few rows as give a clear majority.
func (b *builder) learnFrom(sample []record) {
	var marked [][]byte
	for _, r := range sample {
		for j, cell := range r.cells[:min(len(r.cells), len(b.columns))] {
			if r.comment == nil && b.columns[j].kind == numbers && bytes.ContainsAny(cell, ".,") {
				marked = append(marked, cell)
			}
		}
		if len(marked) > 200 {
			if b.learnMark(marked); b.mark != 0 {
				return
			}
			marked = marked[:0]
		}
	}
	b.learnMark(marked)
	if b.mark == 0 && b.semicolon && len(marked) > 0 {
		b.options.notify("%s is read as a fraction; if thousands are marked, give --decimal", quote(marked[0]))
	}
}
