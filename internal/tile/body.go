package tile

import (
	"slices"

	"example.com/ensemble/internal/simd"
	"example.com/ensemble/internal/simd/loop"
	"example.com/ensemble/model/expr"
)

// task is one step of a program: a loop, or a node of another kind.
type task struct {
	last *node // the node, or the loop's last member
	body loop.Body
	// subjects holds the node that each instruction reads, computes or stores. A sum's running total is an operand
	// whose subject is the sum itself.
	subjects []*node
	members  []*node
	kernels  simd.Loop
}

// describe makes the loop that computes the members. With share, an operand that is read twice is loaded once.
func describe(members []*node, share bool) *task {
	t := &task{last: members[len(members)-1], members: members}
	for _, n := range members {
		inside := 0
		for _, reader := range members {
			for _, a := range reader.args {
				if a == n {
					inside++
				}
			}
		}
		if n.uses > inside {
			t.add(n, loop.Instruction{Kind: loop.Store, Args: []int{t.value(n, share)}})
		}
	}
	return t
}

func (t *task) add(subject *node, in loop.Instruction) int {
	t.body, t.subjects = append(t.body, in), append(t.subjects, subject)
	return len(t.body) - 1
}

func (t *task) kind(n *node) loop.Kind {
	if slices.Contains(t.members, n) {
		return loop.Compute
	}
	return n.kindIn(t.last.phase)
}

// value returns the instruction that yields n, adding it and its arguments if need be.
func (t *task) value(n *node, share bool) int {
	kind := t.kind(n)
	if at := slices.Index(t.subjects, n); at >= 0 && (kind == loop.Compute || share && kind == loop.Vector) {
		return at
	}
	if kind != loop.Compute {
		return t.add(n, loop.Instruction{Kind: kind})
	}
	op, args := n.Op(), slices.Clone(n.args)
	if n.targets != nil {
		op, args = expr.OpAdd, append(args, nil)
	}
	rank := func(a *node) int {
		if a == nil {
			return 1
		}
		return [...]int{loop.Compute: 0, loop.Vector: 1, loop.Scalar: 2}[t.kind(a)]
	}
	if loop.Commutes(op) && rank(args[0]) > rank(args[1]) {
		slices.Reverse(args)
	}
	in := loop.Instruction{Kind: loop.Compute, Op: op, Args: make([]int, len(args))}
	for i, a := range args {
		if a == nil {
			in.Args[i] = t.add(n, loop.Instruction{Kind: loop.Vector})
		} else {
			in.Args[i] = t.value(a, share)
		}
	}
	return t.add(n, in)
}
