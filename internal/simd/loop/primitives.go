package loop

import (
	"slices"

	"example.com/ensemble/model/expr"
)

// Copy is the loop that stores its one operand, a [Vector] or a [Scalar].
func Copy(operand Kind) Body { return Body{{Kind: operand}, {Kind: Store, Args: []int{0}}} }

// Primitives lists the loops that suffice for every program: the copies, and each operation on each mix of vectors
// and scalars.
func Primitives() []Body {
	bodies := []Body{Copy(Vector), Copy(Scalar)}
	for op, n := range arity {
		for mix := 0; n > 0 && mix < 1<<n; mix++ {
			var body Body
			apply := Instruction{Kind: Compute, Op: expr.Op(op)}
			for i := range n {
				body, apply.Args = append(body, Instruction{Kind: Kind(mix >> i & 1)}), append(apply.Args, i)
			}
			if !Commutes(apply.Op) || body[0].Kind <= body[1].Kind {
				bodies = append(bodies, slices.Concat(body, Body{apply, {Kind: Store, Args: []int{n}}}))
			}
		}
	}
	return bodies
}
