package nodes

import (
	"fmt"
	"strings"
)

// The nodes that are a [model.Operator].

func (sum) Precedence() int     { return 1 }
func (product) Precedence() int { return 2 }
func (gather) Precedence() int  { return 3 }
func (slice) Precedence() int   { return 3 }

func (sum) Formula(in []string) string     { return strings.Join(in, " + ") }
func (product) Formula(in []string) string { return strings.Join(in, " * ") }
func (gather) Formula(in []string) string  { return in[0] + "[" + in[1] + "]" }

func (s slice) Formula(in []string) string {
	if s.Drop {
		return fmt.Sprintf("%s[%d]", in[0], s.From)
	}
	return fmt.Sprintf("%s[%d:%d]", in[0], s.From, s.To)
}
