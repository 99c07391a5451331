package tile

import "slices"

// arena hands out room at the lowest free address, which keeps what is in use compact.
type arena struct {
	gaps []gap // in order of address, and apart from each other
	size int
}

type gap struct{ from, to int }

func (a *arena) claim(size int) (from int) {
	i := slices.IndexFunc(a.gaps, func(g gap) bool { return g.to-g.from >= size || g.to == a.size })
	if i < 0 {
		a.size += size
		return a.size - size
	}
	from = a.gaps[i].from
	if a.gaps[i].from += size; a.gaps[i].from >= a.gaps[i].to {
		a.gaps = slices.Delete(a.gaps, i, i+1)
	}
	a.size = max(a.size, from+size)
	return from
}

func (a *arena) release(from, size int) {
	freed := gap{from, from + size}
	first, _ := slices.BinarySearchFunc(a.gaps, from, func(g gap, from int) int { return g.to - from })
	end := first
	for ; end < len(a.gaps) && a.gaps[end].from <= freed.to; end++ {
		freed = gap{min(freed.from, a.gaps[end].from), max(freed.to, a.gaps[end].to)}
	}
	a.gaps = slices.Replace(a.gaps, first, end, freed)
}
