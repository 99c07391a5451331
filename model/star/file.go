package star

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"example.com/ensemble/model"
)

// File is a compiled model file.
type File struct {
	name, text string
	program    *starlark.Program
}

// Open reads and compiles a model file.
func Open(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	return Parse(path, string(text))
}

// Parse compiles the text of a model file; name is for messages.
func Parse(name, text string) (*File, error) {
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("%s: a model file has at most %d bytes", name, MaxBytes)
	}
	dialect := &syntax.FileOptions{TopLevelControl: true, GlobalReassign: true}
	tree, err := dialect.Parse(name, strings.TrimPrefix(text, "\ufeff"), 0)
	if err != nil {
		return nil, err
	}
	if err := meter(tree); err != nil {
		return nil, err
	}
	program, err := starlark.FileProgram(tree, (&run{}).predeclared().Has)
	if list, ok := errors.AsType[resolve.ErrorList](err); ok {
		err = list[0]
	}
	if err != nil {
		return nil, err
	}
	if program.NumLoads() > 0 {
		_, where := program.Load(0)
		return nil, fmt.Errorf("%s: a model file cannot load another", where)
	}
	return &File{name, text, program}, nil
}

// Text is the file's source.
func (f *File) Text() string { return f.text }

// run is one execution of a file.
type run struct {
	graph  *model.Graph
	thread *starlark.Thread
	params map[string]string
	asked  map[string]bool // the parameters that the file has read
	spent  int             // of MaxCells
	signs  map[*model.Var]sign
	inputs []*model.Var
	print  func(string)
	stock  stockPart
	// dataless makes up each column that the file names.
	dataless bool
	// stopped is why the file was stopped by code that could not return an error.
	stopped error
}

// stop ends the file at its next step.
func (r *run) stop(cause error) {
	if r.stopped == nil {
		r.stopped = fmt.Errorf("%s: %w", place(r.thread.CallStack()), cause)
	}
	r.thread.Cancel(cause.Error())
}

func (f *File) execute(ctx context.Context, r *run) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	r.asked, r.signs = map[string]bool{}, map[*model.Var]sign{}
	r.thread = &starlark.Thread{Print: func(_ *starlark.Thread, line string) {
		if r.print != nil {
			r.print(line)
		}
	}}
	r.thread.SetMaxExecutionSteps(MaxSteps)
	r.thread.OnMaxSteps = func(t *starlark.Thread) { t.Cancel(fmt.Sprintf("a model file may take %d steps", MaxSteps)) }
	defer context.AfterFunc(ctx, func() { r.thread.Cancel("interrupted") })()
	_, err := f.program.Init(r.thread, r.predeclared())
	r.graph.Where = ""
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case r.graph.Err() != nil && !errors.As(err, new(callError)):
		return r.graph.Err()
	case r.stopped != nil:
		return r.stopped
	}
	if failure, ok := errors.AsType[*starlark.EvalError](err); ok {
		return fmt.Errorf("%s: %w", place(failure.CallStack), failure)
	}
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(r.params)) {
		if !r.asked[name] {
			return fmt.Errorf("%s has no parameter %q (it has %s)", f.name, name, listed(r.asked))
		}
	}
	if r.stock.name != "" && r.graph.Stages != nil {
		return fmt.Errorf("%s: %s has its own stages, so the file cannot declare any", f.name, r.stock.name)
	}
	if err := r.graph.Resolve(); err != nil {
		return err
	}
	return checkElements(r.graph)
}

// place is the file and line of the innermost call that is in the file.
func place(stack starlark.CallStack) string {
	for _, frame := range slices.Backward(stack) {
		if frame.Pos.Line > 0 {
			return fmt.Sprintf("%s:%d", frame.Pos.Filename(), frame.Pos.Line)
		}
	}
	return ""
}

// locate makes the nodes that follow report the line that is running.
func (r *run) locate() { r.graph.Where = place(r.thread.CallStack()) }
