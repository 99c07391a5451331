package separate

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/internal/decompose"
	"example.com/ensemble/model/table"
)

// Separator is a fitted map from channels to sources. It is safe for concurrent use.
type Separator struct {
	method   string
	channels []string
	scaling  decompose.Scaling
	mapping  mapping
	notes    []string
	reading  table.Reading
	training []float64 // the training rows' sources, row by row
}

// Method is the name of the method that made the separator.
func (s *Separator) Method() string { return s.method }

// Channels names the columns that Apply needs.
func (s *Separator) Channels() []string { return slices.Clone(s.channels) }

// Notes says, one sentence each, what the fit left out or chose, and if it did not converge.
func (s *Separator) Notes() []string { return slices.Clone(s.notes) }

// Reading says how the training data were read. As [table.Options.Like] it reads a later file in the same way.
func (s *Separator) Reading() table.Reading { return s.reading }

// Sources returns the sources of the training rows, in columns s1, s2, ...
func (s *Separator) Sources() *table.Table { return s.tabulate(s.training) }

// Apply returns the sources of new rows. Columns match by name, and a row with a hole gets holes.
func (s *Separator) Apply(data *table.Table) (*table.Table, error) {
	x, complete, err := readChannels(s.reading.Apply(data), s.channels)
	if err != nil {
		return nil, err
	}
	if x != nil {
		x = s.scaling.Apply(x)
	}
	values, err := s.separate(x, complete, data.Rows())
	if err != nil {
		return nil, err
	}
	return s.tabulate(values), nil
}

// separate maps the complete rows x and spreads their sources among all the rows.
func (s *Separator) separate(x *mat.Dense, complete []int, rows int) ([]float64, error) {
	k := s.mapping.sources()
	values := slices.Repeat([]float64{math.NaN()}, rows*k)
	if len(complete) == 0 {
		return values, nil
	}
	sources := s.mapping.apply(x)
	for r, i := range complete {
		for c, v := range sources.RawRowView(r) {
			if math.IsNaN(v) || math.IsInf(v, 0) {
				return nil, fmt.Errorf("row %d is too far from the training data to have sources", i+1)
			}
			values[i*k+c] = v
		}
	}
	return values, nil
}

func (s *Separator) tabulate(values []float64) *table.Table {
	names := make([]string, s.mapping.sources())
	for c := range names {
		names[c] = "s" + strconv.Itoa(c+1)
	}
	return table.FromRows(names, values)
}

type savedSeparator struct {
	Method   string            `json:"method"`
	Channels []string          `json:"channels"`
	Scaling  decompose.Scaling `json:"scaling"`
	Mapping  json.RawMessage   `json:"mapping"`
	Notes    []string          `json:"notes,omitempty"`
	Reading  table.Reading     `json:"reading"`
	// Sources holds little-endian float64 values, because JSON has no NaN.
	Sources []byte `json:"sources"`
}

// MarshalJSON saves the separator with its training rows' sources.
func (s *Separator) MarshalJSON() ([]byte, error) {
	saved := savedSeparator{Method: s.method, Channels: s.channels, Scaling: s.scaling, Notes: s.notes,
		Reading: s.reading}
	var err error
	if saved.Mapping, err = json.Marshal(s.mapping); err != nil {
		return nil, err
	}
	if saved.Sources, err = binary.Append(nil, binary.LittleEndian, s.training); err != nil {
		return nil, err
	}
	return json.Marshal(saved)
}

// UnmarshalJSON loads a separator, and refuses one whose parts do not fit together.
func (s *Separator) UnmarshalJSON(text []byte) error {
	loaded, err := load(text)
	if err != nil {
		return fmt.Errorf("the saved separator is damaged: %w", err)
	}
	*s = *loaded
	return nil
}

func load(text []byte) (*Separator, error) {
	var saved savedSeparator
	if err := json.Unmarshal(text, &saved); err != nil {
		return nil, err
	}
	m, err := findMethod(saved.Method)
	if err != nil {
		return nil, err
	}
	s := &Separator{
		method: m.Name, channels: saved.Channels, scaling: saved.Scaling, mapping: m.blank(), notes: saved.Notes,
		reading: saved.Reading, training: make([]float64, len(saved.Sources)/8),
	}
	if err := json.Unmarshal(saved.Mapping, s.mapping); err != nil {
		return nil, err
	}
	channels := len(s.channels)
	switch {
	case channels == 0 || len(s.scaling.Mean) != channels || len(s.scaling.SD) != channels || slices.Min(s.scaling.SD) <= 0:
		return nil, errors.New("its scaling does not suit its channels")
	case !s.mapping.check(channels) || s.mapping.sources() > channels:
		return nil, fmt.Errorf("its mapping is not a valid %s fit of %d channels", m.Name, channels)
	case len(saved.Sources)%(8*s.mapping.sources()) != 0:
		return nil, errors.New("its sources are not a whole number of rows")
	}
	_, err = binary.Decode(saved.Sources, binary.LittleEndian, s.training)
	return s, err
}
