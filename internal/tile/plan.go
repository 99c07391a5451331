package tile

import (
	"slices"

	"example.com/ensemble/internal/simd"
	"example.com/ensemble/internal/tile/internal/fused"
	"example.com/ensemble/internal/tile/internal/primitive"
)

// finder looks up a loop by its fingerprint.
type finder func(fingerprint string) (simd.Loop, bool)

func never(_, _ *node) bool     { return false }
func always(_, _ *node) bool    { return true }
func sameScope(a, b *node) bool { return a.Scope() == b.Scope() }

// plan lists the program's tasks in the order in which they run, and reports whether they use generated kernels.
func (g *graph) plan(o Options) (tasks []*task, generated bool) {
	if o.Bare {
		tasks, _ = g.cover(g.groups(never), primitive.Loop)
		return tasks, false
	}
	tasks, _ = g.cover(g.groups(sameScope), fused.Loop)
	if o.Kernels != nil {
		if own, whole := g.cover(g.groups(always), o.Kernels.Loop); whole || len(own) < len(tasks) {
			return own, true
		}
	}
	return tasks, false
}

// cover makes the groups' tasks, and reports whether every loop of several operations was found whole.
func (g *graph) cover(groups []*group, find finder) (tasks []*task, whole bool) {
	whole = true
	for _, group := range groups {
		if g.ctx.Err() != nil {
			return nil, false
		}
		if !group.last().looped() {
			tasks = append(tasks, &task{last: group.last()})
			continue
		}
		if len(group.members) > 1 {
			if t := describe(group.members, true); t.bind(find) {
				tasks = append(tasks, t)
				continue
			}
			whole = false
		}
		tasks = append(tasks, split(group.members)...)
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
