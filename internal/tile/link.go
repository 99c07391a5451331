package tile

// link lays out the buffers and turns the drafts into a program.
func (l *lowering) link() (*Program, error) {
	for p, ports := range l.outputs {
		for _, out := range ports {
			l.emit(phase(p), nil, []place{out.place})
		}
	}
	machine, worker := l.layOut()
	if max(machine, worker) > maxArena {
		return nil, errTooLarge
	}
	p := &Program{
		path: l.path, machineSize: machine + Lanes, workerSize: worker, // a global operand's last vector may overhang
		constants: l.constants, constantsAt: l.buffers[constants].offset,
		vectors: l.vectors, vectorsAt: l.buffers[constantVectors].offset,
		laneSums: l.buffers[laneTotals].size, directSums: l.buffers[directSums].size,
	}
	for ph, drafts := range l.drafts {
		size := 0
		for _, d := range drafts {
			size += len(d.table)
		}
		addresses := make([]uint32, 0, size)
		for _, d := range drafts {
			if d.kernel != nil {
				for _, at := range d.table {
					addresses = append(addresses, uint32(l.address(at)))
				}
				p.steps[ph] = append(p.steps[ph], step{d.kernel, addresses[len(addresses)-len(d.table):]})
			}
		}
		p.inputs[ph], p.outputs[ph] = l.transfers(l.inputs[ph]), l.transfers(l.outputs[ph])
	}
	return p, nil
}

func (l *lowering) address(p place) int { return l.buffers[p.buffer].offset + int(p.at) }

func (l *lowering) transfers(ports []port) []transfer {
	transfers := make([]transfer, len(ports))
	for i, p := range ports {
		transfers[i] = transfer{index: p.index, from: p.from, size: p.size, address: l.address(p.place)}
	}
	return transfers
}

// layOut gives each buffer its offset, and returns the sizes of the two arenas. A buffer's room is used again
// after its last step, unless a later phase reads it.
func (l *lowering) layOut() (machineSize, workerSize int) {
	type life struct {
		born, dies int // counting steps from 1
		phase      phase
		lasts      bool
	}
	lives := make([]life, len(l.buffers))
	order := make([]int32, 0, len(l.buffers))
	for b := laneTotals; b < firstTemporary; b++ {
		lives[b], order = life{born: -1, lasts: true}, append(order, b)
	}
	lives[plain].born = -1
	now := 0
	for ph, drafts := range l.drafts {
		for _, d := range drafts {
			now++
			for _, p := range d.table {
				b := &lives[p.buffer]
				if b.born == 0 {
					b.born, b.phase, order = now, phase(ph), append(order, p.buffer)
				}
				b.dies, b.lasts = now, b.lasts || b.phase != phase(ph)
			}
		}
	}
	var machine, worker arena
	of := func(b *buffer) *arena {
		if b.worker {
			return &worker
		}
		return &machine
	}
	dying, freed := make([][]*buffer, now+1), 0
	for _, index := range order {
		for ; freed < lives[index].born; freed++ {
			for _, b := range dying[freed] {
				of(b).release(b.offset, roundUp(b.size, Lanes))
			}
		}
		b := &l.buffers[index]
		b.offset = of(b).claim(roundUp(b.size, Lanes))
		if life := lives[index]; !life.lasts {
			dying[life.dies] = append(dying[life.dies], b)
		}
	}
	return machine.size, worker.size
}
