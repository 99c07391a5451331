package model

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
)

type savedGraph struct {
	Vars     []savedVar `json:"vars"`
	Stages   []Stage    `json:"stages,omitempty"`
	Sequence string     `json:"sequence,omitempty"`
}

type savedVar struct {
	Var
	Shape    Shape           `json:"shape"`
	Kind     string          `json:"kind,omitempty"`
	Settings json.RawMessage `json:"settings,omitempty"`
	From     []int           `json:"inputs,omitempty"`
}

func (g *Graph) saved() (savedGraph, error) {
	saved := savedGraph{Stages: g.Stages, Sequence: g.Sequence}
	if err := g.Resolve(); err != nil {
		return saved, err
	}
	for _, v := range g.vars {
		s := savedVar{Var: *v, Shape: v.Shape()}
		if v.Node != nil {
			var err error
			if s.Settings, err = json.Marshal(v.Node); err != nil {
				return saved, v.Errorf("%w", err)
			}
			s.Kind = v.Node.Kind()
			if _, err = decodeNode(s.Kind, s.Settings); err != nil {
				return saved, v.Errorf("%w", err)
			}
		}
		for _, in := range v.Inputs {
			s.From = append(s.From, in.id)
		}
		saved.Vars = append(saved.Vars, s)
	}
	return saved, nil
}

// MarshalJSON writes the resolved graph.
func (g *Graph) MarshalJSON() ([]byte, error) {
	saved, err := g.saved()
	if err != nil {
		return nil, err
	}
	return json.Marshal(saved)
}

// UnmarshalJSON reads a graph and checks it as if it had just been built.
func (g *Graph) UnmarshalJSON(text []byte) error {
	var saved savedGraph
	if err := json.Unmarshal(text, &saved); err != nil {
		return err
	}
	*g = *New(nil)
	g.Stages, g.Sequence = saved.Stages, saved.Sequence
	for _, s := range saved.Vars {
		name := s.Name
		v := g.add("", &s.Var)
		if v.Name = name; v.Named {
			g.name(v, v.Name)
		}
		if v.Role != Derived {
			v.shape = &s.Shape
		}
		if g.err != nil {
			return g.err
		}
	}
	for id, s := range saved.Vars {
		if err := g.vars[id].restore(s); err != nil {
			return g.vars[id].Errorf("%w", err)
		}
	}
	return g.Resolve()
}

func (v *Var) restore(s savedVar) (err error) {
	if v.Role == Constant || v.Role == Input {
		return nil
	}
	if v.Node, err = decodeNode(s.Kind, s.Settings); err != nil {
		return err
	}
	_, function := v.Node.(Function)
	_, distribution := v.Node.(Distribution)
	if fits := v.Role == Derived && function || v.Random() && distribution; !fits {
		return fmt.Errorf("a %s node cannot be %q", s.Kind, v.Role)
	}
	for _, id := range s.From {
		if id < 0 || id >= len(v.graph.vars) {
			return fmt.Errorf("its input %d does not exist", id)
		}
		v.Inputs = append(v.Inputs, v.graph.vars[id])
	}
	return nil
}

// Fingerprint identifies the graph's structure: its names, node types, shapes and links. It leaves out the numbers
// and labels that come from the data, so that the same model of another table has the same fingerprint.
func (g *Graph) Fingerprint() (string, error) {
	saved, err := g.saved()
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	for _, s := range saved.Vars {
		fmt.Fprintf(hash, "%q %s %v %q %s %v %v\n", s.Name, s.Role, s.Shape, s.Kind, s.Settings, s.From, s.Diagonal)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:16]), nil
}
