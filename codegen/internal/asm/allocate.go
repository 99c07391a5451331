package asm

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// instance is one of the copies of a value that run side by side, on neighbouring lanes.
type instance struct {
	*value
	part     int
	args     []*instance
	reads    []int // the times at which it is still to be read
	register int   // or -1
	slot     int   // its place on the stack, or -1
}

func (v *value) loaded() bool { return v.form <= constant }

// nextRead is when n is next read.
func (n *instance) nextRead() int {
	if len(n.reads) == 0 {
		return math.MaxInt
	}
	return n.reads[0]
}

// unroll lists the instructions for the given number of copies, interleaved. Loads are left out: they are made on
// demand.
func unroll(values []*value, copies int) []*instance {
	var steps []*instance
	of := map[*value][]*instance{}
	for _, v := range values {
		for part := range copies {
			if part > 0 && (v.form == scalar || v.form == constant) {
				of[v] = append(of[v], of[v][0])
				continue
			}
			n := &instance{value: v, part: part, register: -1, slot: -1}
			of[v] = append(of[v], n)
			for _, a := range v.args {
				arg := of[a][part]
				n.args, arg.reads = append(n.args, arg), append(arg.reads, len(steps))
			}
			if !v.loaded() {
				steps = append(steps, n)
			}
		}
	}
	return steps
}

// offsetRegisters hold the table's offsets. DI, SI and DX hold the addresses of the vectors, the scalars and the
// table's row; BX and CX end the two loops, and R13 holds the address of the spills.
var offsetRegisters = []string{"AX", "R8", "R9", "R10", "R11", "R12"}

// allocator assigns registers to a straight line of instructions. When they run out it gives up the one whose
// value is read latest; a value from memory is then loaded again, and any other goes to the stack.
type allocator struct {
	*File
	held    []*instance // by register
	slots   []*instance
	offsets []int // the column in each offset register
	oldest  int
	busy    []*instance // the operands of the instruction at hand
	lines   [][]string  // the instructions for each value
	spills  int
}

func allocate(f *File, values []*value, copies int) *allocator {
	a := &allocator{File: f, held: make([]*instance, f.registers), offsets: slices.Repeat([]int{-1}, len(offsetRegisters))}
	for now, n := range unroll(values, copies) {
		if n.part == 0 {
			a.lines = append(a.lines, nil)
		}
		a.busy = n.args
		for _, arg := range n.args {
			arg.reads = slices.DeleteFunc(arg.reads, func(t int) bool { return t == now })
		}
		a.instruction(n)
		a.release(n.args...)
	}
	return a
}

func (a *allocator) put(mnemonic string, operands ...string) {
	line := &a.lines[len(a.lines)-1]
	*line = append(*line, mnemonic+" "+strings.Join(operands, ", "))
}

// release frees the room of the values that are not read again.
func (a *allocator) release(values ...*instance) {
	for _, n := range values {
		if len(n.reads) == 0 && n.register >= 0 && a.held[n.register] == n {
			a.held[n.register] = nil
		}
		if len(n.reads) == 0 && n.slot >= 0 {
			a.slots[n.slot] = nil
		}
	}
}

// claim finds a register for n.
func (a *allocator) claim(n *instance) string {
	r := slices.Index(a.held, nil)
	if r < 0 {
		r = a.evict()
	}
	a.held[r], n.register = n, r
	return a.reg(r)
}

func (a *allocator) evict() (register int) {
	var victim *instance
	// A value that is in memory already costs less to give up.
	distance := func(n *instance) int {
		if n.loaded() || n.slot >= 0 {
			return n.nextRead() + 4*a.registers
		}
		return n.nextRead()
	}
	for _, n := range a.held {
		if !slices.Contains(a.busy, n) && (victim == nil || distance(n) > distance(victim)) {
			victim = n
		}
	}
	if !victim.loaded() && victim.slot < 0 {
		if victim.slot = slices.Index(a.slots, nil); victim.slot < 0 {
			victim.slot, a.slots = len(a.slots), append(a.slots, nil)
		}
		a.slots[victim.slot] = victim
		a.put("VMOVUPD", a.reg(victim.register), a.address(victim))
		a.spills++
	}
	register, victim.register = victim.register, -1
	return register
}

// offset is the register that holds a column of the table.
func (a *allocator) offset(column int) string {
	r := slices.Index(a.offsets, column)
	if r < 0 {
		r, a.oldest = a.oldest, (a.oldest+1)%len(a.offsets)
		a.offsets[r] = column
		a.put("MOVL", fmt.Sprintf("%d(DX)", 4*column), offsetRegisters[r])
	}
	return offsetRegisters[r]
}

func (a *allocator) address(n *instance) string {
	switch n.form {
	case vector, store:
		return fmt.Sprintf("%d(DI)(%s*8)", n.part*a.bytes(), a.offset(n.immediate))
	case scalar:
		return fmt.Sprintf("(SI)(%s*8)", a.offset(n.immediate))
	case constant:
		return a.constant(n.number)
	default:
		return fmt.Sprintf("%d(R13)", n.slot*a.bytes())
	}
}

func (n *instance) broadcast() bool { return n.form == scalar || n.form == constant }

// load copies n, from wherever it is, to a register.
func (a *allocator) load(n *instance, to string) {
	switch {
	case n.register >= 0:
		a.put("VMOVAPD", a.reg(n.register), to)
	case n.broadcast():
		a.put("VBROADCASTSD", a.address(n), to)
	default:
		a.put("VMOVUPD", a.address(n), to)
	}
}

// inRegister returns n's register, loading it if need be.
func (a *allocator) inRegister(n *instance) string {
	if n.register < 0 {
		var room instance
		a.load(n, a.claim(&room))
		n.register, a.held[room.register] = room.register, n
	}
	return a.reg(n.register)
}

// inMemory reports whether n is best read straight from memory by the instruction at hand.
func (n *instance) inMemory() bool { return n.register < 0 && !n.broadcast() && len(n.reads) == 0 }

// anywhere returns n as the one operand that may be in memory. The others must be in registers by now.
func (a *allocator) anywhere(n *instance) string {
	if n.inMemory() {
		return a.address(n)
	}
	return a.inRegister(n)
}

// result finds a register for n, which may be that of an argument that is not read again.
func (a *allocator) result(n *instance) string {
	for _, arg := range n.args {
		if len(arg.reads) == 0 && arg.register >= 0 {
			a.held[arg.register] = nil
		}
	}
	return a.claim(n)
}

func (a *allocator) instruction(n *instance) {
	x := n.args[0]
	switch {
	case n.form == store:
		a.put("VMOVUPD", a.inRegister(x), a.address(n))
	case n.form == shift:
		a.put(n.mnemonic, fmt.Sprint("$", n.immediate), a.inRegister(x), a.result(n))
	case n.form == fused:
		a.multiplyAdd(n)
	case n.form == choice:
		a.choose(n)
	case len(n.args) == 1:
		a.put(n.mnemonic, a.anywhere(x), a.result(n))
	default:
		y := n.args[1]
		if x.inMemory() && (n.mnemonic == "VADDPD" || n.mnemonic == "VMULPD") {
			x, y = y, x
		}
		first := a.inRegister(x)
		a.put(n.mnemonic, a.anywhere(y), first, a.result(n))
	}
}

// multiplyAdd picks the form of the instruction by which argument it may overwrite.
func (a *allocator) multiplyAdd(n *instance) {
	x, y, z := n.args[0], n.args[1], n.args[2]
	spent := func(n *instance) bool { return len(n.reads) == 0 && n.register >= 0 }
	if spent(y) || !spent(x) && x.inMemory() {
		x, y = y, x
	}
	order, over, inRegister, anywhere := "231PD", z, x, y // z = x y + z
	switch {
	case spent(z) || !spent(x):
	case y.inMemory():
		order, over, inRegister, anywhere = "132PD", x, z, y // x = x y + z
	default:
		order, over, inRegister, anywhere = "213PD", x, y, z // x = y x + z
	}
	second := a.inRegister(inRegister)
	a.busy = append(slices.Clone(a.busy), n)
	if spent(over) {
		a.held[over.register], n.register = n, over.register
	} else {
		a.load(over, a.claim(n))
	}
	a.put(n.mnemonic+order, a.anywhere(anywhere), second, a.reg(n.register))
}

func (a *allocator) choose(n *instance) {
	x, y, yes, no := a.inRegister(n.args[0]), a.inRegister(n.args[1]), a.inRegister(n.args[2]), a.inRegister(n.args[3])
	comparison := fmt.Sprint("$", n.immediate)
	if a.wide() {
		a.put("VCMPPD", comparison, y, x, "K1")
		a.put("VBLENDMPD", yes, no, "K1", a.result(n))
		return
	}
	mask := a.claim(n)
	a.put("VCMPPD", comparison, y, x, mask)
	a.put("VBLENDVPD", mask, yes, no, mask)
}
