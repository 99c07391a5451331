package emit

import (
	"fmt"
	"strings"

	"github.com/dave/jennifer/jen"

	"example.com/ensemble/internal/simd/loop"
	"example.com/ensemble/model/expr"
)

const (
	simdPackage = "example.com/ensemble/vb/simd"
	exprPackage = "example.com/ensemble/model/expr"
)

// kernelSignature declares a function of the type simd.Kernel.
func kernelSignature(name string) *jen.Statement {
	return jen.Func().Id(name).Params(
		jen.List(jen.Id("vectors"), jen.Id("scalars")).Index().Float64(), jen.Id("table").Index().Uint32())
}

// variable names the value of one instruction.
func (l Loop) variable(i int) string {
	name := [...]string{loop.Vector: "v", loop.Scalar: "s", loop.Compute: "t", loop.Store: "out"}[l.Body[i].Kind]
	if l.Labels != nil && l.Labels[i] != "" {
		name = Identifier(l.Labels[i]) + strings.ToUpper(name[:1]) + name[1:]
	}
	return fmt.Sprint(name, i)
}

// twin is the loop in plain Go.
func (l Loop) twin() jen.Code {
	var operands, lane []jen.Code
	for i, in := range l.Body {
		name, offset := jen.Id(l.variable(i)), jen.Id("table").Index(jen.Lit(len(operands)))
		args := make([]*jen.Statement, len(in.Args))
		for j, a := range in.Args {
			if args[j] = jen.Id(l.variable(a)); l.Body[a].Kind == loop.Vector {
				args[j].Index(jen.Id("i"))
			}
		}
		switch in.Kind {
		case loop.Scalar:
			operands = append(operands, name.Op(":=").Id("scalars").Index(offset))
		case loop.Compute:
			lane = append(lane, name.Op(":=").Add(formula(in.Op, args)))
		case loop.Store:
			lane = append(lane, jen.Id(l.variable(i)).Index(jen.Id("i")).Op("=").Add(args[0]))
			fallthrough
		case loop.Vector:
			operands = append(operands, name.Op(":=").Qual(simdPackage, "At").Call(jen.Id("vectors"), offset))
		}
	}
	width := len(operands)
	return kernelSignature(l.Name + "Go").Block(
		jen.For(jen.Empty(), jen.Len(jen.Id("table")).Op(">=").Lit(width), jen.Id("table").Op("=").Id("table").Index(jen.Lit(width).Op(":"))).Block(
			append(operands, jen.For(jen.Id("i").Op(":=").Range().Qual(simdPackage, "Lanes")).Block(lane...))...))
}

var operators = map[expr.Op]string{expr.OpAdd: "+", expr.OpSub: "-", expr.OpMul: "*", expr.OpDiv: "/"}

func formula(op expr.Op, args []*jen.Statement) jen.Code {
	call := make([]jen.Code, len(args))
	for i, a := range args {
		call[i] = a
	}
	switch op {
	case expr.OpAdd, expr.OpSub, expr.OpMul, expr.OpDiv:
		return args[0].Op(operators[op]).Add(args[1])
	case expr.OpNeg:
		return jen.Op("-").Add(args[0])
	case expr.OpMax:
		return jen.Max(call...)
	case expr.OpSqrt, expr.OpLog, expr.OpTanh, expr.OpAsinh:
		return jen.Qual("math", op.String()).Call(call...)
	default:
		return jen.Qual(exprPackage, op.String()).Call(call...)
	}
}

// Identifier makes a short Go name from any text. It keeps ASCII letters and digits alone, so the text cannot
// become code. The caller adds a suffix that keeps it apart from keywords and other names.
func Identifier(text string) string {
	const longest = 32
	words := strings.FieldsFunc(text, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
	})
	for i, w := range words {
		words[i] = strings.ToUpper(w[:1]) + w[1:]
	}
	name := strings.Join(words, "")
	if name == "" || name[0] <= '9' {
		name = "node" + name
	}
	return strings.ToLower(name[:1]) + name[1:min(len(name), longest)]
}
