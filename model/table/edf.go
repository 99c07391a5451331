package table

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

// An EDF header has a block of 256 ASCII bytes, then one for each signal, stored field by field.
const edfBlock = 256

type edfSignal struct {
	name           string
	gain, offset   float64 // physical = gain digital + offset
	samples, start int     // in each record
}

func edfNumber(field []byte) float64 {
	value, ok := parseDecimal(bytes.ReplaceAll(bytes.Trim(field, " \x00"), []byte(","), []byte(".")), '.')
	if !ok {
		return math.NaN()
	}
	return value
}

// isEDF checks the header's length too, since text may start with "0" and spaces.
func isEDF(head []byte) bool {
	return len(head) >= edfBlock && string(head[:8]) == "0       " && !bytes.ContainsAny(head[:edfBlock], "\r\n") &&
		edfNumber(head[252:256]) >= 1 && edfNumber(head[184:192]) == edfBlock*(edfNumber(head[252:256])+1)
}

// readEDFSignals returns the signals other than annotations, and the samples in a record of all of them.
func readEDFSignals(file *io.SectionReader, count int) (signals []edfSignal, recordSamples int, err error) {
	fields, err := readAt(file, edfBlock, int64(count)*edfBlock)
	if err != nil {
		return nil, 0, err
	}
	for j := range count {
		field := func(offset int) float64 { return edfNumber(fields[offset*count+8*j:][:8]) }
		low, high, digitalLow, digitalHigh, samples := field(104), field(112), field(120), field(128), field(216)
		s := edfSignal{name: string(trim(fields[16*j:][:16])), gain: (high - low) / (digitalHigh - digitalLow), start: recordSamples}
		if !(samples >= 1 && samples < 1e8) {
			return nil, 0, fmt.Errorf("%w: signal %q has no count of samples", errCutShort, s.name)
		}
		s.samples, s.offset = int(samples), low-s.gain*digitalLow
		if recordSamples += s.samples; s.name == "EDF Annotations" {
			continue
		}
		if math.IsNaN(s.offset) || math.IsInf(s.gain, 0) {
			return nil, 0, fmt.Errorf("%w: signal %q has no valid range", errCutShort, s.name)
		}
		signals = append(signals, s)
	}
	return signals, recordSamples, nil
}

// readEDF gives the signals in physical units, at the rate of the fastest that is chosen.
func readEDF(file *io.SectionReader, o Options) (*Table, error) {
	head, err := readAt(file, 0, edfBlock)
	if err != nil {
		return nil, err
	}
	count := int(min(edfNumber(head[252:256]), 9999))
	signals, recordSamples, err := readEDFSignals(file, count)
	if err != nil {
		return nil, err
	}
	start := int64(count+1) * edfBlock
	records := int((file.Size() - start) / int64(2*recordSamples))
	if declared := edfNumber(head[236:244]); declared > float64(records) {
		return nil, fmt.Errorf("%w: it holds %d of %g records", errCutShort, records, declared)
	} else if declared > 0 { // -1 stands for a recording that was never closed
		records = int(declared)
	}
	t := &Table{Columns: make([]Column, len(signals))}
	for j, s := range signals {
		t.Columns[j].Name = s.name
	}
	choice, err := selectForReading(distinctNames(namesOf(t.Columns), Options{}), o)
	if err != nil {
		return nil, err
	}
	used, fastest := choice.chosenOrder(t.Columns), 0
	for _, j := range used {
		fastest = max(fastest, signals[j].samples)
	}
	if err := checkSize(records*fastest, len(used)); err != nil {
		return nil, err
	}
	var slower []string
	for _, j := range used {
		if t.Columns[j].Values = slices.Repeat([]float64{math.NaN()}, records*fastest); signals[j].samples < fastest {
			slower = append(slower, signals[j].name)
		}
	}
	for r := range records {
		data, err := readAt(file, start+int64(r)*int64(2*recordSamples), int64(2*recordSamples))
		if err != nil {
			return nil, err
		}
		for _, j := range used {
			s, values := signals[j], t.Columns[j].Values[r*fastest:]
			for i := range s.samples {
				values[i*fastest/s.samples] = s.gain*float64(int16(binary.LittleEndian.Uint16(data[2*(s.start+i):]))) + s.offset
			}
		}
	}
	if slower != nil {
		o.notify("slower signals have holes between their samples: %s", listNames(slower))
	}
	if strings.HasPrefix(string(head[192:]), "EDF+D") {
		o.notify("the recording may have interruptions; its records are joined end to end")
	}
	if seconds := edfNumber(head[244:252]); seconds > 0 {
		t.Rate = float64(fastest) / seconds
	}
	t.FileRows = records * fastest
	return finish(t, true, o)
}
