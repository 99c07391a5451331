package table

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"

	"example.com/ensemble/model/frame"
)

const maxNesting = 8

// jsonArray is a rectangular value in row-major order. A scalar has no shape.
type jsonArray struct {
	name    string
	shape   []int
	rank    int // the depth at which elements lie, plus one; 0 before the first
	values  []float64
	words   map[int]string // the strings that are neither holes nor numbers, by offset
	quoted  map[int]string // the strings that are numbers
	spelled Column         // the text of the other numbers
}

func isJSON(head []byte) bool {
	head = bytes.TrimSpace(head)
	if len(head) < 2 {
		return false
	}
	next := bytes.TrimSpace(head[1:])[0]
	return head[0] == '{' && (next == '"' || next == '}') || head[0] == '[' && (next == '{' || next == '[')
}

// readJSON reads Stan's layout: an object of named scalars and arrays. Arrays as long as the data become columns.
func readJSON(r io.Reader, o Options) (*Table, error) {
	text, err := slurp(r)
	if err != nil {
		return nil, err
	}
	arrays, err := parseJSON(asUTF8(text), o)
	if err != nil {
		return nil, err
	}
	rows, err := rowCount(arrays, o.Sheet)
	if err != nil {
		return nil, err
	}
	t := &Table{Extra: map[string][]float64{}}
	var aside []string
	for _, a := range arrays {
		if len(a.shape) > 0 && a.shape[0] == rows {
			if t.Columns, err = a.appendColumns(t.Columns); err != nil {
				return nil, err
			}
			continue
		}
		if len(a.words) == 0 {
			t.Extra[a.name] = a.values
		}
		if len(a.shape) > 0 {
			aside = append(aside, a.name)
		}
	}
	if aside != nil {
		o.notify("not columns, since their length is not %d: %s", rows, frame.ListNames(aside))
	}
	return finish(t, true, o)
}

// rowCount is the length of the chosen array, or of y, or the value of N, or else the greatest length.
func rowCount(arrays []*jsonArray, chosen string) (int, error) {
	byName := map[string]int{}
	var lengths []int
	for _, a := range arrays {
		if len(a.shape) > 0 {
			byName[a.name], lengths = a.shape[0], append(lengths, a.shape[0])
		} else if a.name == "N" && a.values[0] > 0 && a.values[0] < MaxCells {
			byName[a.name] = int(a.values[0])
		}
	}
	if _, ok := byName[chosen]; chosen != "" && !ok {
		return 0, fmt.Errorf("there is no array %q", chosen)
	}
	for _, name := range []string{chosen, "y", "N"} {
		if rows := byName[name]; rows > 0 && slices.Contains(lengths, rows) {
			return rows, nil
		}
	}
	if lengths == nil {
		return 0, fmt.Errorf(`%w: JSON must hold named arrays, as in {"x": [1, 2], "y": [3, 4]}`, errNoRows)
	}
	return slices.Max(lengths), nil
}

func parseJSON(text []byte, o Options) ([]*jsonArray, error) {
	if bytes.Contains(text, []byte("NaN")) || bytes.Contains(text, []byte("Inf")) { // Stan and Python write these bare
		stringOrBare := regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|-?Inf(?:inity)?`)
		text = stringOrBare.ReplaceAllFunc(text, func(match []byte) []byte {
			if match[0] == '"' {
				return match
			}
			return strconv.AppendQuote(nil, string(match))
		})
	}
	p := jsonParser{Decoder: json.NewDecoder(bytes.NewReader(text)), notation: newNotation(o)}
	p.byName = map[string]*jsonArray{}
	p.UseNumber()
	if err := p.document(); err != nil {
		if errors.Is(err, io.EOF) {
			err = errCutShort
		}
		return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(text[:p.InputOffset()], []byte{'\n'}), err)
	}
	return p.arrays, nil
}

type jsonParser struct {
	*json.Decoder
	*notation
	arrays []*jsonArray
	byName map[string]*jsonArray
}

func (p *jsonParser) document() error {
	if open, err := p.Token(); err != nil || open != json.Delim('{') {
		return errors.New(`JSON must be an object of named arrays, as in {"x": [1, 2], "y": [3, 4]}`)
	}
	for p.More() {
		key, err := p.Token()
		if err != nil {
			return err
		}
		name, _ := key.(string)
		if p.byName[name] != nil {
			return fmt.Errorf("%q is given twice", name)
		}
		a := &jsonArray{name: name, words: map[int]string{}, quoted: map[int]string{}}
		if err := p.element(a, 0); err != nil {
			return fmt.Errorf("%q: %w", name, err)
		}
		p.arrays, p.byName[name] = append(p.arrays, a), a
	}
	if _, err := p.Token(); err != nil {
		return err
	}
	if _, err := p.Token(); !errors.Is(err, io.EOF) {
		return errors.New("text follows the object; JSON must be one object of named arrays")
	}
	return nil
}

var errRagged = errors.New("its rows differ in length")

func (p *jsonParser) element(a *jsonArray, depth int) error {
	token, err := p.Token()
	if err != nil {
		return err
	}
	value := math.NaN()
	switch token := token.(type) {
	case json.Delim:
		if token != '[' {
			return errors.New("an object stands where a number or an array belongs")
		}
		return p.list(a, depth)
	case json.Number:
		value, _ = token.Float64() // out of range gives an infinity, which is refused where it is used
		a.spelled.Spell(len(a.values), value, []byte(token))
	case bool:
		value = 0
		text := "0"
		if token {
			value, text = 1, "1"
		}
		a.spelled.Spell(len(a.values), value, []byte(text))
	case string:
		if number, err := strconv.ParseFloat(token, 64); err == nil || p.isHole([]byte(token)) {
			a.quoted[len(a.values)] = token
			if err == nil {
				value = number
				a.spelled.Spell(len(a.values), value, []byte(token))
			}
		} else {
			a.words[len(a.values)] = token
		}
	}
	if a.rank != 0 && a.rank != depth+1 || len(a.shape) != depth {
		return errRagged
	}
	a.rank, a.values = depth+1, append(a.values, value)
	return nil
}

func (p *jsonParser) list(a *jsonArray, depth int) error {
	if depth == maxNesting {
		return fmt.Errorf("arrays are nested deeper than the limit of %d", maxNesting)
	}
	if depth == len(a.shape) {
		if a.rank != 0 {
			return errRagged
		}
		a.shape = append(a.shape, -1)
	}
	length := 0
	for ; p.More(); length++ {
		if err := p.element(a, depth+1); err != nil {
			return err
		}
	}
	if a.shape[depth] >= 0 && a.shape[depth] != length {
		return errRagged
	}
	a.shape[depth] = length
	_, err := p.Token()
	return err
}

// appendColumns adds a column for each element of a row. An array with words gives labels,
// with a fault if it is numeric all the same.
func (a *jsonArray) appendColumns(columns []Column) ([]Column, error) {
	rows := a.shape[0]
	width := len(a.values) / max(rows, 1)
	if err := checkSize(rows, len(columns)+width); err != nil {
		return nil, err
	}
	count := tally{word: len(a.words)}
	for i, v := range a.values {
		if _, quoted := a.quoted[i]; !math.IsNaN(v) && (!quoted || len(a.words) == 0) {
			count[number]++
		}
	}
	a.spelled.Values = a.values
	offsets := make([]int, rows)
	for j := range width {
		for i := range offsets {
			offsets[i] = i*width + j
		}
		c := (&Table{Columns: []Column{a.spelled}}).Take(offsets).Columns[0]
		c.Name = elementName(a.name, a.shape[1:], j)
		if len(a.words) > 0 {
			c = c.AsLabels()
			for i, offset := range offsets {
				text, isWord := a.words[offset]
				if isWord && count.numeric() && c.Fault == nil {
					c.Fault = fmt.Errorf("row %d, column %q: %w", i+1, c.Name, notNumber([]byte(text)))
				}
				text += a.quoted[offset]
				if !isLabelHole([]byte(text)) {
					c.Text[i] = text
				}
			}
		}
		columns = append(columns, c)
	}
	return columns, nil
}
