package star

import (
	"math"
	"slices"
	"strconv"

	"go.starlark.net/starlark"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/nodes"
)

func init() {
	add("column", func(a *Args) starlark.Value { return a.columns([]starlark.Value{a.value("name")}) })
	add("columns", func(a *Args) starlark.Value { return a.columns(a.rest()) })
	AddFunction("index", func(a *Args) *model.Var {
		a.needData()
		return a.graph.Index(a.columnName(a.String("column")))
	})
	add("column_names", func(a *Args) starlark.Value { return stringList(a.numericNames()) })
	add("column_mean", statistic(func(mean, _ float64) float64 { return mean }))
	add("column_sd", statistic(func(_, sd float64) float64 { return sd }))
	add("data", (*Args).extra)
	add("param", (*Args).param)
}

func (a *Args) needData() {
	if a.dataless {
		a.Failf("it needs the data")
	}
}

func (a *Args) numericNames() []string {
	a.needData()
	for _, c := range a.graph.Data().Columns {
		if c.Fault != nil && c.Name != a.graph.Sequence { // or it would be left out without a word
			a.Failf("%w", c.Fault)
		}
	}
	return slices.DeleteFunc(a.graph.Data().NumericNames(), func(name string) bool { return name == a.graph.Sequence })
}

// columnName checks that the data have a column, and returns their spelling of it.
func (a *Args) columnName(name string) string {
	data := a.graph.Data()
	column, err := data.Column(name)
	if err != nil && a.dataless {
		data.Columns = append(data.Columns, table.Column{Name: name, Values: []float64{math.NaN()}})
		return name
	}
	if err != nil {
		a.Failf("%w", err)
		return name
	}
	return column.Name
}

// columnNames reads names of columns, where a matrix stands for all of its own.
func (a *Args) columnNames(values []starlark.Value) (names []string) {
	for _, v := range values {
		for _, name := range a.graph.Data().Expand(converted(a, "a column's name", v, toString)) {
			names = append(names, a.columnName(name))
		}
		if err := a.spend(len(a.graph.Data().Columns)/16+1, 1); err != nil {
			a.Failf("%w", err)
			break
		}
	}
	if names == nil {
		a.Failf("it needs at least one column")
	}
	return names
}

// columns is a vector of named columns, among which there may be other values.
func (a *Args) columns(values []starlark.Value) starlark.Value {
	isName := func(v starlark.Value) bool { return v.Type() == "string" }
	if !slices.ContainsFunc(values, func(v starlark.Value) bool { return !isName(v) }) {
		return &node{run: a.run, columns: a.columnNames(values)}
	}
	for i, v := range values {
		if isName(v) {
			values[i] = a.columns(values[i : i+1])
		}
	}
	return a.node(a.combined(values, nodes.Concat))
}

// input is the variable of some columns. They are read once, however often the file names them.
func (r *run) input(columns []string) *model.Var {
	for _, v := range r.inputs {
		if slices.Equal(v.Columns, columns) {
			return v
		}
	}
	r.inputs = append(r.inputs, r.graph.Columns(columns...))
	return r.inputs[len(r.inputs)-1]
}

// Without data, these stand for a column's mean and sd. They are numbers that no expression simplifies away.
const standInMean, standInSD = 0.7, 1.3

// statistic gives a number for one column and a list for a list of them. Holes are left out.
func statistic(of func(mean, sd float64) float64) builtin {
	return func(a *Args) starlark.Value {
		given := a.value("columns")
		var results []starlark.Value
		for _, name := range a.columnNames(items(given)) {
			column, _ := a.graph.Data().Column(name) // columnNames has reported any fault
			mean, sd, seen := a.graph.Data().Moments(column.Values)
			switch {
			case a.dataless:
				mean = standInMean
				sd = standInSD
			case column.Fault != nil:
				a.Failf("%w", column.Fault)
			case seen == 0:
				a.Failf("column %q holds no numbers", name)
			case math.IsInf(sd, 0) || math.IsNaN(sd):
				a.Failf("column %q has values too large to square", name)
			}
			results = append(results, starlark.Float(of(mean, sd)))
		}
		if given.Type() == "string" && len(results) == 1 {
			return results[0]
		}
		return starlark.NewList(results)
	}
}

// extra is an entry of a JSON file that does not run over the rows: a number or a flat list.
func (a *Args) extra() starlark.Value {
	a.needData()
	name, extra := a.String("name"), a.graph.Data().Extra
	values, found := extra[name]
	if !found {
		a.Failf("the data have no entry %q apart from their columns (they have %s)", name, listed(extra))
	}
	list := make([]starlark.Value, len(values))
	for i, x := range values {
		if list[i] = starlark.Float(x); x == float64(int32(x)) {
			list[i] = starlark.MakeInt(int(x))
		}
	}
	if len(list) == 1 {
		return list[0]
	}
	return starlark.NewList(list)
}

// param is a parameter's value, read as the type of its default.
func (a *Args) param() starlark.Value {
	name := a.String("name")
	var fallback starlark.Value
	if a.offered("default") {
		fallback = a.value("default")
	}
	a.asked[name] = true
	text, set := a.params[name]
	if !set && fallback == nil {
		a.Failf("%q has no default, so it must be set", name)
		return starlark.None
	}
	if !set {
		return fallback
	}
	whole, errWhole := strconv.Atoi(text)
	number, errNumber := strconv.ParseFloat(text, 64)
	switch fallback.(type) {
	case starlark.String:
	case starlark.Bool:
		truth, err := strconv.ParseBool(text)
		if err != nil {
			a.Failf("%q is true or false, not %q", name, text)
		}
		return starlark.Bool(truth)
	default:
		_, numeric := starlark.AsFloat(fallback)
		switch {
		case errWhole == nil:
			return starlark.MakeInt(whole)
		case errNumber == nil:
			return starlark.Float(number)
		case numeric:
			a.Failf("%q is a number, not %q", name, text)
		}
	}
	return starlark.String(text)
}
