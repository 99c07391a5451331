//go:build mpi

package mpi

/*
#cgo pkg-config: mpi
#include <stdlib.h>
#include <unistd.h>
#include <mpi.h>

// The names of MPI are macros of a different type in each library, so they stay on this side.
static MPI_Comm farewell;
static MPI_Request leaving;

static void start(int *rank, int *size, int *neighbours) {
	int provided;
	MPI_Comm machine;
	MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
	MPI_Comm_rank(MPI_COMM_WORLD, rank);
	MPI_Comm_size(MPI_COMM_WORLD, size);
	MPI_Comm_dup(MPI_COMM_WORLD, &farewell);
	MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
	MPI_Comm_size(machine, neighbours);
	MPI_Comm_free(&machine);
}

static void sum(double *x, int n) { MPI_Allreduce(MPI_IN_PLACE, x, n, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); }

static void lengths(long long own, long long *all) {
	MPI_Allgather(&own, 1, MPI_LONG_LONG, all, 1, MPI_LONG_LONG, MPI_COMM_WORLD);
}

static void gather(void *own, int n, void *all, int *counts, int *starts, int to_all) {
	if (to_all)
		MPI_Allgatherv(own, n, MPI_BYTE, all, counts, starts, MPI_BYTE, MPI_COMM_WORLD);
	else
		MPI_Gatherv(own, n, MPI_BYTE, all, counts, starts, MPI_BYTE, 0, MPI_COMM_WORLD);
}

static int first;

static void offer_to_leave(int failed) {
	first = failed;
	MPI_Iallreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, farewell, &leaving);
}

static int all_leaving(void) {
	int done;
	MPI_Test(&leaving, &done, MPI_STATUS_IGNORE);
	return done;
}

static int first_failed(void) { return first; }
static void abort_all(int status) { MPI_Abort(MPI_COMM_WORLD, status); }
*/
import "C"

import (
	"math"
	"runtime"
	"time"
	"unsafe"
)

// World is all the processes of the job. Any fault of MPI, such as a lost process, ends them all.
type World struct {
	rank, size, neighbours C.int
	// Calls and Bytes count the sums that this process has taken part in, and what it gave to them.
	Calls, Bytes int
}

// Start joins the job. It ties the calling goroutine to its thread, and only that goroutine may use the result.
func Start() *World {
	runtime.LockOSThread()
	w := &World{}
	C.start(&w.rank, &w.size, &w.neighbours)
	return w
}

// Rank is this process's number, from 0.
func (w *World) Rank() int { return int(w.rank) }

// Size is the number of processes.
func (w *World) Size() int { return int(w.size) }

// Cores is this process's share of its machine's cores.
func (w *World) Cores() int {
	return max(int(C.sysconf(C._SC_NPROCESSORS_ONLN)/C.long(w.neighbours)), 1)
}

// Sum implements [table.Peers].
func (w *World) Sum(x []float64) {
	w.Calls, w.Bytes = w.Calls+1, w.Bytes+8*len(x)
	C.sum((*C.double)(unsafe.SliceData(x)), count(len(x)))
}

// Gather implements [table.Peers].
func (w *World) Gather(message []byte, toAll bool) [][]byte {
	lengths := make([]C.longlong, w.size)
	C.lengths(C.longlong(len(message)), &lengths[0])
	counts, starts, total := make([]C.int, w.size), make([]C.int, w.size), 0
	for i, length := range lengths {
		counts[i], starts[i], total = count(int(length)), count(total), total+int(length)
	}
	var messages [][]byte
	var all []byte
	if toAll || w.rank == 0 {
		all = make([]byte, total)
		for i, start := range starts {
			messages = append(messages, all[start:][:counts[i]])
		}
	}
	everyone := C.int(0)
	if toAll {
		everyone = 1
	}
	C.gather(address(message), count(len(message)), address(all), &counts[0], &starts[0], everyone)
	return messages
}

func address(b []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(b)) }

func count(n int) C.int {
	if n > math.MaxInt32 {
		panic("a message is longer than MPI can count")
	}
	return C.int(n)
}

// patience is how long a process that has failed waits for the others to end too, before it ends them.
const patience = 5 * time.Second

// Exit ends the process with a status. If that is not 0, report is called to say why: in the first process that
// failed if all come to an end, and otherwise here, before the others are stopped.
func (w *World) Exit(status int, report func()) {
	failed := w.size
	if status != 0 {
		failed = w.rank
	}
	C.offer_to_leave(failed)
	for began := time.Now(); C.all_leaving() == 0; time.Sleep(time.Millisecond) {
		if status != 0 && time.Since(began) > patience {
			report()
			C.abort_all(C.int(status))
		}
	}
	if C.first_failed() == w.rank {
		report()
	}
	C.MPI_Finalize()
	C.exit(C.int(status)) // the library has handlers to run, which Go's own exit would skip
}
