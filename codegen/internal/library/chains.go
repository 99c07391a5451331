package main

import (
	"slices"

	"example.com/ensemble/internal/simd/loop"
	"example.com/ensemble/model/expr"
)

// chains lists the short loops into which an unknown one is cut: every two of addition, subtraction and
// multiplication, and the running totals of those that start with a product.
func chains() []loop.Body {
	var bodies []loop.Body
	vector := loop.Body{{Kind: loop.Vector}}
	for _, first := range extensions(vector) {
		for _, second := range extensions(first) {
			bodies = append(bodies, second)
			if first[len(first)-1].Op == expr.OpMul {
				bodies = append(bodies, apply(expr.OpAdd, second, vector))
			}
		}
	}
	for i, body := range bodies {
		bodies[i] = append(body, loop.Instruction{Kind: loop.Store, Args: []int{len(body) - 1}})
	}
	return bodies
}

// extensions lists the ways to combine a value with one more operand.
func extensions(value loop.Body) []loop.Body {
	var bodies []loop.Body
	for _, operand := range []loop.Body{{{Kind: loop.Vector}}, {{Kind: loop.Scalar}}} {
		bodies = append(bodies, apply(expr.OpAdd, value, operand), apply(expr.OpMul, value, operand),
			apply(expr.OpSub, value, operand), apply(expr.OpSub, operand, value))
	}
	return bodies
}

// apply is the instructions of x and of y, and then op of their last values.
func apply(op expr.Op, x, y loop.Body) loop.Body {
	body := slices.Clone(x)
	for _, in := range y {
		in.Args = expr.Table(len(in.Args), func(i int) int { return len(x) + in.Args[i] })
		body = append(body, in)
	}
	return slices.Clip(append(body, loop.Instruction{Kind: loop.Compute, Op: op, Args: []int{len(x) - 1, len(body) - 1}}))
}
