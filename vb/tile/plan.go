package tile

import (
	"slices"

	"example.com/ensemble/vb/simd"
	"example.com/ensemble/vb/tile/internal/fused"
	"example.com/ensemble/vb/tile/internal/primitive"
)

// finder looks up a loop by its fingerprint.
type finder func(fingerprint string) (simd.Loop, bool)

func never(_, _ *node) bool     { return false }
func always(_, _ *node) bool    { return true }
func sameScope(a, b *node) bool { return a.Scope() == b.Scope() }

// plan lists the program's tasks in the order in which they run, and reports whether they use generated kernels.
func (g *graph) plan(o Options) (tasks []*task, generated bool) {
	if o.Bare {
		tasks, _ = cover(g.groups(never), primitive.Loop)
		return tasks, false
	}
	tasks, _ = cover(g.groups(sameScope), fused.Loop)
	if o.Kernels != nil {
		if own, whole := cover(g.groups(always), o.Kernels.Loop); whole || len(own) < len(tasks) {
			return own, true
		}
	}
	return tasks, false
}

// cover makes the groups' tasks, and reports whether every loop of several operations was found whole.
func cover(groups []*group, find finder) (tasks []*task, whole bool) {
	whole = true
	for _, g := range groups {
		if !g.last().looped() {
			tasks = append(tasks, &task{last: g.last()})
			continue
		}
		if len(g.members) > 1 {
			if t := describe(g.members, true); t.bind(find) {
				tasks = append(tasks, t)
				continue
			}
			whole = false
		}
		tasks = append(tasks, split(g.members)...)
	}
	return tasks, whole
}

func (t *task) bind(find finder) (found bool) {
	t.kernels, found = find(t.body.Fingerprint())
	return found
}

// split covers the members with small built-in loops. Each starts as a primitive, and takes in the arguments that
// nothing else reads for as long as the larger loop is known.
func split(members []*node) []*task {
	var tasks []*task
	for left := slices.Clone(members); len(left) > 0; {
		t := describe([]*node{left[len(left)-1]}, false)
		t.bind(primitive.Loop)
		left = left[:len(left)-1]
		for i, n := range slices.Backward(left) {
			if n.uses == 1 && slices.Contains(t.subjects, n) {
				if larger := describe(append([]*node{n}, t.members...), false); larger.bind(fused.Loop) {
					t, left = larger, slices.Delete(left, i, i+1)
				}
			}
		}
		tasks = append(tasks, t)
	}
	slices.Reverse(tasks)
	return tasks
}
