package tile

import (
	"cmp"
	"slices"
)

const (
	// maxFused bounds the operations in one loop, so that its code stays in the processor's cache.
	maxFused = 160
	// These bound the search for each merger, so that compiling takes time in proportion to the program's size.
	maxSearched = 400
	maxSiblings = 4
)

// group is a set of nodes that one step computes: a single node, or the members of an elementwise loop.
type group struct {
	members []*node
	needs   []*group
	feeds   []edge
	merged  *group // the group that took this one over
	visit   int
}

// edge leads to a group that reads another's result.
type edge struct {
	to *group
	// aligned is whether element i is read for element i alone, so that the two could share a loop.
	aligned bool
}

func (g *group) root() *group {
	for g.merged != nil {
		g = g.merged
	}
	return g
}

func (g *group) last() *node { return g.members[len(g.members)-1] }

// fuser gathers nodes into groups.
type fuser struct {
	together func(a, b *node) bool
	visit    int
	searched int
}

// groups partitions the computed nodes, in an order in which they can run. Nodes share a loop if together allows
// it, and one reads the other or both read the same vector.
func (g *graph) groups(together func(a, b *node) bool) []*group {
	f := fuser{together: together}
	readers := map[*node][]*node{}
	var all []*group
	for _, n := range g.nodes {
		if g.ctx.Err() != nil {
			return nil
		}
		if !n.computed() {
			continue
		}
		n.group = &group{members: []*node{n}}
		all = append(all, n.group)
		for _, a := range n.args {
			n.dependOn(a, n.looped() && a.looped() && a.targets == nil)
		}
		if !n.looped() {
			continue
		}
		for _, a := range n.args {
			if a.computed() && a.looped() && a.targets == nil {
				f.merge(a, n)
			}
		}
		for _, a := range n.args {
			if a.PerRow() {
				for _, sibling := range readers[a][max(len(readers[a])-maxSiblings, 0):] {
					f.merge(sibling, n)
				}
				readers[a] = append(readers[a], n)
			}
		}
	}
	return f.schedule(slices.DeleteFunc(all, func(g *group) bool { return g.merged != nil }))
}

// dependOn records that n reads a, or whatever a is a view of.
func (n *node) dependOn(a *node, aligned bool) {
	switch {
	case a.phase != n.phase:
	case a.computed():
		from := a.group.root()
		from.feeds, n.group.needs = append(from.feeds, edge{n.group, aligned}), append(n.group.needs, from)
	default:
		for _, viewed := range a.args {
			n.dependOn(viewed, false)
		}
	}
}

// merge joins the groups of two nodes, unless something would have to run between them.
func (f *fuser) merge(x, y *node) {
	if x.phase != y.phase || !f.together(x, y) {
		return
	}
	a, b := x.group.root(), y.group.root()
	if a == b || len(a.members)+len(b.members) > maxFused || f.separated(a, b) || f.separated(b, a) {
		return
	}
	b.merged = a
	a.members = append(a.members, b.members...)
	a.needs = append(a.needs, b.needs...)
	a.feeds = slices.DeleteFunc(append(a.feeds, b.feeds...), func(e edge) bool { return e.to.root() == a })
}

// separated reports whether b may depend on a in any way but by reading aligned elements.
func (f *fuser) separated(a, b *group) bool {
	f.visit, f.searched = f.visit+1, 0
	return slices.ContainsFunc(a.feeds, func(e edge) bool {
		to := e.to.root()
		return (to != b || !e.aligned) && f.leads(to, b)
	})
}

func (f *fuser) leads(from, to *group) bool {
	if from.visit == f.visit {
		return false
	}
	if f.searched++; from == to || f.searched > maxSearched {
		return true
	}
	from.visit = f.visit
	for _, e := range from.feeds {
		if f.leads(e.to.root(), to) {
			return true
		}
	}
	return false
}

// schedule keeps to the order in which the expressions were made, where a value is read soon after it is written.
func (f *fuser) schedule(groups []*group) []*group {
	for _, g := range groups {
		slices.SortFunc(g.members, func(a, b *node) int { return a.ID() - b.ID() })
	}
	slices.SortFunc(groups, func(a, b *group) int {
		return cmp.Or(cmp.Compare(a.last().phase, b.last().phase), a.last().ID()-b.last().ID())
	})
	f.visit++
	order := make([]*group, 0, len(groups))
	var place func(g *group)
	place = func(g *group) {
		if g.visit != f.visit {
			g.visit = f.visit
			for _, needed := range g.needs {
				place(needed.root())
			}
			order = append(order, g)
		}
	}
	for _, g := range groups {
		place(g)
	}
	return order
}
