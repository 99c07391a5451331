package engine

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"example.com/ensemble/model"
)

// Outline is a resolved graph with the blocks of its posterior, as [Engine.Structure] or a fit gives them.
type Outline struct {
	Graph  *model.Graph
	Blocks []Block
}

// formulas writes a graph's variables in terms of one another. An unnamed value goes inside the formula that uses
// it, unless it is used again or is deep; then it has an entry of its own.
type formulas struct {
	entries []*model.Var
	entered map[*model.Var]bool
}

const deepestFormula = 6

func formulasOf(g *model.Graph) formulas {
	f, uses := formulas{entered: map[*model.Var]bool{}}, map[*model.Var]int{}
	var visit func(v *model.Var)
	visit = func(v *model.Var) {
		uses[v]++
		if uses[v] == 1 {
			for _, in := range v.Inputs {
				visit(in)
			}
		}
	}
	for _, v := range g.Vars() {
		if v.Named {
			visit(v)
		}
	}
	depth := map[*model.Var]int{}
	for _, v := range g.Vars() {
		for _, in := range v.Inputs {
			depth[v] = max(depth[v], depth[in]+1)
		}
		if v.Named || uses[v] > 1 && depth[v] > 1 || uses[v] > 0 && depth[v] > deepestFormula {
			f.entries, f.entered[v], depth[v] = append(f.entries, v), true, 0
		}
	}
	return f
}

// of is the right-hand side for v. It passes each entry that this refers to to use.
func (f formulas) of(v *model.Var, use func(*model.Var)) string {
	switch {
	case v.Role == model.Constant && len(v.Values) == 1:
		return fmt.Sprintf("%.4g", v.Values[0])
	case v.Role == model.Constant:
		return fmt.Sprintf("constant(%v)", v.Shape())
	case v.Role == model.Input && v.Levels != nil:
		return "index(" + columnList(v.Columns) + ")"
	case v.Role == model.Input:
		return "column(" + columnList(v.Columns) + ")"
	}
	in := make([]string, len(v.Inputs))
	for i, input := range v.Inputs {
		switch {
		case f.entered[input]:
			in[i] = shownName(input.Name)
			use(input)
		case input == logSDOf(v) && len(input.Values) == 1:
			in[i] = fmt.Sprintf("log(%.4g)", math.Exp(input.Values[0]))
		case bindsLooser(input.Node, v.Node):
			in[i] = "(" + f.of(input, use) + ")"
		default:
			in[i] = f.of(input, use)
		}
	}
	return applied(v.Node, in)
}

func bindsLooser(inner, outer model.Node) bool {
	a, isOperator := inner.(model.Operator)
	b, inOperator := outer.(model.Operator)
	return isOperator && inOperator && a.Precedence() < b.Precedence()
}

func applied(node model.Node, in []string) string {
	if named, ok := node.(fmt.Stringer); ok {
		return named.String() + "(" + strings.Join(in, ", ") + ")"
	}
	if operator, ok := node.(model.Operator); ok {
		return operator.Formula(in)
	}
	settings, _ := json.Marshal(node) // the graph could not be saved if this failed
	if text := strings.Trim(string(settings), "{}"); text != "" {
		in = append(in, strings.NewReplacer(`"`, "", ":", "=").Replace(strings.ToLower(text)))
	}
	return node.Kind() + "(" + strings.Join(in, ", ") + ")"
}

func columnList(names []string) string {
	if len(names) > 4 {
		return fmt.Sprintf("%q ... %q", names[0], names[len(names)-1])
	}
	return strings.ReplaceAll(strings.Trim(fmt.Sprintf("%q", names), "[]"), `" "`, `", "`)
}

// shownName quotes a name that could disturb a terminal.
func shownName(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(name)
	}
	return name
}

func relation(v *model.Var) string {
	if v.Random() {
		return "~"
	}
	return "="
}

// WriteText lists the nodes with their shapes and formulas, then the blocks of the posterior.
func (o Outline) WriteText(w io.Writer) error {
	f, out := formulasOf(o.Graph), tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, "Nodes:")
	for _, v := range f.entries {
		fmt.Fprintf(out, "  %s\t%s\t%v\t%s %s\n", shownName(v.Name), v.Role, v.Shape(), relation(v), f.of(v, func(*model.Var) {}))
	}
	if len(o.Blocks) > 0 {
		fmt.Fprintln(out, "\nPosterior, in independent blocks:")
	}
	for _, b := range o.Blocks {
		fmt.Fprintf(out, "  %s\t%s\n", b.description(), shownName(strings.Join(b.Nodes, ", ")))
	}
	return out.Flush()
}

func (b Block) description() string {
	text := fmt.Sprintf("%d joint", b.Size)
	if b.Size == 1 {
		text = "1 value"
	} else if b.Form == FormDiagonal {
		text = fmt.Sprintf("%d independent", b.Size)
	}
	if b.PerRow {
		text += " in each row"
	}
	if b.Form == FormBanded {
		text += fmt.Sprintf(", tied over a lag of %d", b.Lag)
	}
	return text
}

// WriteDOT writes the graph for Graphviz. Observations are shaded, derived values are boxes, and the latents of a
// joint block share a frame.
func (o Outline) WriteDOT(w io.Writer) error {
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "&", "&amp;").Replace
	style := map[model.Role]string{model.Latent: "shape=ellipse", model.Observed: "shape=ellipse, style=filled", model.Derived: "shape=box"}
	f, out := formulasOf(o.Graph), bufio.NewWriter(w)
	fmt.Fprintln(out, "digraph model {")
	for _, v := range f.entries {
		drawn := map[*model.Var]bool{}
		formula := f.of(v, func(in *model.Var) {
			if !drawn[in] {
				fmt.Fprintf(out, "  n%d -> n%d;\n", in.ID(), v.ID())
			}
			drawn[in] = true
		})
		label := fmt.Sprintf("%s (%v)\n%s %s", shownName(v.Name), v.Shape(), relation(v), formula)
		fmt.Fprintf(out, "  n%d [%s, label=\"%s\"];\n", v.ID(), style[v.Role], quoted(label))
	}
	for i, b := range o.Blocks {
		if b.Form == FormDiagonal {
			continue
		}
		fmt.Fprintf(out, "  subgraph cluster%d { style=dashed; label=\"%s\";", i, b.description())
		for _, name := range b.Nodes {
			fmt.Fprintf(out, " n%d;", o.Graph.Var(name).ID())
		}
		fmt.Fprintln(out, " }")
	}
	fmt.Fprintln(out, "}")
	return out.Flush()
}
