package codegen

import (
	"fmt"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"

	"example.com/ensemble/codegen/internal/emit"
	"example.com/ensemble/internal/engine"
	"example.com/ensemble/internal/tile"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/vb"
)

const (
	simdPackage = "example.com/ensemble/vb/simd"
	tilePackage = "example.com/ensemble/vb/tile"
	cliPackage  = "example.com/ensemble/cmd/cli"
)

// Options shape a generated package.
type Options struct {
	// Package is its name. The default is kernels.
	Package string
	// Main makes it a program instead: the command line, with this one model built in.
	Main bool
	// Model is the JSON that such a program hands to the command line. The default is the graph's own.
	Model []byte
	// Family is the form of posterior with which the kernels will be used.
	Family vb.Family
}

func (o Options) name() (string, error) {
	switch {
	case o.Main:
		return "main", nil
	case o.Package == "":
		return "kernels", nil
	case !token.IsIdentifier(o.Package) || o.Package == "_" || o.Package == "main":
		return "", fmt.Errorf("%q cannot be the name of a package of kernels", o.Package)
	default:
		return o.Package, nil
	}
}

// source is what a package is generated from.
type source struct {
	fingerprint string
	graphJSON   []byte
	programs    []engine.Program
}

func (s source) files(o Options) (emit.Files, error) {
	pkg, err := o.name()
	if err != nil {
		return nil, err
	}
	loops, err := s.loops()
	if err != nil {
		return nil, err
	}
	files := emit.Files{}
	if err := files.AddLoops(".", pkg, loops); err != nil {
		return nil, err
	}
	return files, files.Add("kernels.go", s.entry(pkg, o.Main))
}

// loops names each distinct loop after the program and the node in which it first appears.
func (s source) loops() ([]emit.Loop, error) {
	var loops []emit.Loop
	seen := map[string]bool{}
	for _, p := range s.programs {
		found, err := tile.Loops(p.Outputs)
		if err != nil {
			return nil, err
		}
		for _, l := range found {
			if fingerprint := l.Body.Fingerprint(); !seen[fingerprint] {
				seen[fingerprint] = true
				loops = append(loops, named(l, p.Name, len(loops)+1))
			}
		}
	}
	return loops, nil
}

func named(l tile.Loop, program string, number int) emit.Loop {
	var labels, nodes []string
	for _, e := range l.Subjects {
		label := e.Scope()
		if e.Op() == expr.OpInput {
			label = e.Name()
		} else if _, uniform := e.Uniform(); uniform {
			label = "constant"
		} else if quoted := strconv.QuoteToASCII(label); label != "" && !slices.Contains(nodes, quoted) {
			nodes = append(nodes, quoted)
		}
		labels = append(labels, label)
	}
	comment := "runs once in the program " + strconv.QuoteToASCII(program)
	if l.PerRow {
		comment = strings.Replace(comment, "once", "for each tile", 1)
	}
	if nodes != nil {
		comment += ", on " + strings.Join(nodes, ", ")
	}
	name := emit.Identifier(program + " " + labels[len(labels)-1])
	return emit.Loop{Name: fmt.Sprint(name, "Loop", number), Comment: comment + ".", Body: l.Body, Labels: labels}
}

// entry is the file through which the engine reaches the loops.
func (s source) entry(pkg string, main bool) *jen.File {
	f := emit.NewFile(pkg)
	f.ImportNames(map[string]string{tilePackage: "tile", cliPackage: "cli"})
	f.PackageComment("Package " + pkg + " holds the kernels of one graph. The loops are in loops.go, and their assembly is beside it.")
	f.Comment("Kernels go in the engine's options. It refuses them for any other graph.")
	f.Var().Id("Kernels").Qual(tilePackage, "Kernels").Op("=").Id("kernels").Values()
	f.Line().Type().Id("kernels").Struct()
	method := func(name string) *jen.Statement { return f.Line().Func().Params(jen.Id("kernels")).Id(name) }
	method("Graph").Params().String().Block(jen.Return(jen.Lit(s.fingerprint)))
	method("Loop").Params(jen.Id("fingerprint").String()).Params(jen.Qual(simdPackage, "Loop"), jen.Bool()).Block(
		jen.List(jen.Id("loop"), jen.Id("found")).Op(":=").Id("loops").Index(jen.Id("fingerprint")),
		jen.Return(jen.Id("loop"), jen.Id("found")))
	if main {
		f.Line().Func().Id("main").Params().Block(jen.Qual(cliPackage, "MainFor").Call(jen.Index().Byte().Call(jen.Id("graph")), jen.Id("Kernels")))
		f.Line().Const().Id("graph").Op("=").Lit(string(s.graphJSON))
	}
	return f
}
