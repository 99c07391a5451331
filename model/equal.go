package model

import (
	"bytes"
	"encoding/json"
)

// Equal reports whether two graphs agree in everything, down to their constants.
func (g *Graph) Equal(other *Graph) bool {
	own, err := json.Marshal(g)
	others, errOther := json.Marshal(other)
	return err == nil && errOther == nil && bytes.Equal(own, others)
}
