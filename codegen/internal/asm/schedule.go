package asm

import "slices"

// lookAhead is how far an instruction may move up. Moving further would need more registers than there are.
const lookAhead = 80

// latency is about the number of cycles before v can be read.
func (v *value) latency() int {
	switch {
	case v.loaded():
		return 0
	case v.mnemonic == "VSQRTPD":
		return 24
	case v.mnemonic == "VDIVPD":
		return 16
	case v.form == fused || v.form == choice || v.mnemonic == "VMULPD":
		return 4
	default:
		return 2
	}
}

// schedule fills the waits in a chain of instructions with later ones that are ready. The processor does so too,
// but cannot see far enough to overlap one function's evaluation with the next.
func schedule(values []*value, copies int) []*value {
	ready := map[*value]int{} // in quarters of a cycle
	var order, waiting []*value
	for _, v := range values {
		if v.loaded() {
			ready[v], order = 0, append(order, v)
		} else {
			waiting = append(waiting, v)
		}
	}
	for now := 0; len(waiting) > 0; {
		next := slices.IndexFunc(waiting[:min(len(waiting), lookAhead)], func(v *value) bool {
			return !slices.ContainsFunc(v.args, func(a *value) bool {
				at, placed := ready[a]
				return !placed || at > now
			})
		})
		if next < 0 {
			now++
			continue
		}
		v := waiting[next]
		ready[v], order, waiting = now+4*v.latency(), append(order, v), slices.Delete(waiting, next, next+1)
		now += 2 * copies
	}
	return order
}
