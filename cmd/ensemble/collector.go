package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

func init() {
	if os.Getenv("GOGC") == "" {
		paceCollector(struct{}{})
	}
}

// paceCollector sets, after each collection, how far the heap may grow before the next. By default it would double,
// which suits memory that is slow to scan. A large fit is mostly arrays of numbers, which cost nothing to scan, so
// they get a tenth.
func paceCollector(struct{}) {
	const leastGrowth = 64 << 20
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}, {Name: "/memory/classes/heap/free:bytes"},
	}
	metrics.Read(samples)
	live, scanned := samples[0].Value.Uint64(), samples[1].Value.Uint64()
	growth := max(leastGrowth, scanned+live/10)
	debug.SetGCPercent(int(min(100, 100*growth/(live+1))))
	if free := samples[2].Value.Uint64(); free > growth { // larger arrays would not fit in the gaps
		debug.FreeOSMemory()
	}
	runtime.AddCleanup(new([32]byte), paceCollector, struct{}{})
}
