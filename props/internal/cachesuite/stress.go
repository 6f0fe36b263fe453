package cachesuite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/stormproof/stormproof/oracle"
	"github.com/stormproof/stormproof/props/internal/engine"
)

// A stress step is for races that are only nanoseconds wide. Its threads call a new cache in tight loops, and
// record nothing. Instead, each thread has one key that it alone writes to:
//
//	key           s0          s1          s2, s3, ...
//	written by    thread 1    thread 2    any thread
//	read by       any thread  any thread  any thread
//
// So a thread knows what a get of its own key must return. Every value starts with its key and is set only once,
// so any thread can tell a wrong value, and can count entries: those that hit twice with the same value were all
// there between the two reads. When the threads have stopped, the step deletes its keys. The steps after it
// find any damage that has lasted.

// findings are what a stress step saw.
type findings struct {
	overlaps, hits int
	oddities       []oddity
}

// An oddity is a result that an exact cache would not give. Whether this one may is left to the contract,
// which is shown the few calls that matter.
type oddity struct {
	format, why string
	calls       []oracle.CacheCall
}

const (
	stressKeyPrefix = "s"
	mostStressKeys  = 1 << 10
	// getAll stands in a mix for counting the entries by reading them.
	getAll Op = "get_all"
)

func stressText(s Step) string {
	return fmt.Sprintf("%d threads call %s on %d keys in tight loops", s.Threads, strings.Join(strings.Fields(s.Mix), ", "), s.Keys)
}

func validateStress(s Step, index int) error {
	mix := strings.Fields(s.Mix)
	unknown := func(op string) bool {
		return !slices.Contains([]Op{Get, getAll, Set, SetTTL, Delete, GetOrLoad}, Op(op))
	}
	switch {
	case index > 0 || s.threaded():
		return errors.New("stress must be the first step, and on no thread")
	case len(mix) == 0 || slices.ContainsFunc(mix, unknown):
		return fmt.Errorf("mix is %q; want some of get, get_all, get_or_load, set, set_with_ttl and delete", s.Mix)
	}
	return cmp.Or(engine.InRange("threads", int64(s.Threads), 2, engine.MaxThreads), engine.InRange("keys", s.Keys, 1, mostStressKeys))
}

// A workload is what the threads of a stress step share. They do not change it.
type workload struct {
	*session
	Step
	mix     []Op
	keys    []string
	allFit  bool // No set needs to evict.
	removes bool // The mix has a way to remove an entry.
}

// A worker is one thread of a stress step.
type worker struct {
	*workload
	thread  int
	random  rand.PCG
	sets    int
	lastOp  Op // that it wrote its own key with
	lastSet string
	seen    []string // for getAll: the value of each key, or none
	// Once the threads have stopped and the cache has settled, these say so.
	when    string
	settled []oracle.CacheCall
	findings
	_ [64]byte // keeps the threads off each other's cache line
}

func (s *session) stress(c *Call) {
	w := s.newWorkload(c.Step)
	workers := make([]worker, c.Threads)
	for i := range workers {
		workers[i] = worker{workload: w, thread: i, random: *rand.NewPCG(rand.Uint64(), 0), seen: make([]string, len(w.keys))}
	}
	for i := range w.keys {
		workers[i%c.Threads].write(Set, i)
		s.clock.Tick()
	}
	overlaps, err := s.clock.Stress(c.Threads, c.Times, func(thread int) bool {
		workers[thread].call()
		return true // An oddity may turn out to be allowed, so it does not end the step.
	})
	engine.Abort(err)
	workers[0].finish()

	c.findings = &findings{overlaps: overlaps}
	for i := range workers {
		c.findings.hits += workers[i].hits
		c.findings.oddities = append(c.findings.oddities, workers[i].oddities...)
	}
}

func (s *session) newWorkload(step Step) *workload {
	w := &workload{session: s, Step: step, allFit: int(step.Keys) <= s.capacity}
	for name := range strings.FieldsSeq(step.Mix) {
		op := Op(name)
		if op == SetTTL && s.expirer == nil {
			op = Delete
		}
		w.mix, w.removes = append(w.mix, op), w.removes || op == Delete || op == SetTTL
	}
	for i := range step.Keys {
		w.keys = append(w.keys, step.key(i))
	}
	return w
}

func (w *worker) call() {
	choice := w.random.Uint64()
	op, i := w.mix[uint32(choice)%uint32(len(w.mix))], int(uint32(choice>>32)%uint32(len(w.keys)))
	switch {
	case op == Get:
		w.get(i)
	case op == getAll:
		w.getAll()
	case op == GetOrLoad:
		w.load(i)
	case i >= w.Threads:
		w.write(op, i)
	case w.thread < len(w.keys): // It writes to its own key in place of another thread's, and first looks whether that is intact.
		w.get(w.thread)
		w.write(op, w.thread)
	}
}

func (w *worker) write(op Op, i int) {
	w.sets++
	value := numbered(w.keys[i], ".", int64(w.sets*w.Threads+w.thread))
	switch op {
	case Set:
		w.Set(w.keys[i], value)
	case SetTTL:
		w.expirer.SetWithTTL(w.keys[i], value, w.Duration)
	default:
		w.Delete(w.keys[i])
	}
	if i == w.thread {
		w.lastOp, w.lastSet = op, value
	}
}

const (
	loadedSuffix = ".loaded" // ends the value that a loader gives
	loadUndidSet = "get(KEY) returned a loaded value, after the only thread that writes to it had set another"
)

// load may fill any thread's key once that has been deleted, but must never undo a set.
func (w *worker) load(i int) {
	_, _ = w.Cache.(loader).GetOrLoad(context.Background(), w.keys[i], func(_ context.Context, key string) (string, error) {
		return key + loadedSuffix, nil
	})
}

func (w *worker) get(i int) {
	key, own := w.keys[i], i == w.thread && !w.history.lateWrites
	got, hit := w.Get(key)
	if hit {
		w.hits++
	}
	// A cache that evicts in the background may count a key twice that was deleted and set again.
	keeps := w.allFit && (!w.removes || !w.history.background)
	mustHit := keeps && (!w.removes || own && w.lastOp == Set)
	switch {
	case !hit && mustHit:
		w.note("get(KEY) missed, though it had been set and nothing could have removed it", setOf(key, ""), getOf(key, "", false))
	case !hit:
	case !strings.HasPrefix(got, key) || !strings.HasPrefix(got[len(key):], "."):
		w.note("get(KEY) returned VALUE, which was never set for that key", getOf(key, got, true))
	case strings.HasSuffix(got, loadedSuffix):
		if own && mustHit {
			w.note(loadUndidSet, getOf(key, got, true))
		}
	case own && w.lastOp == Delete:
		w.note("get(KEY) returned VALUE, after the only thread that writes to it had deleted it", getOf(key, got, true))
	case own && got != w.lastSet:
		w.note("get(KEY) returned VALUE, after the only thread that writes to it had set another value",
			setOf(key, got), setOf(key, w.lastSet), getOf(key, got, true))
	}
}

// getAll reads every key and, if more hit than fit, reads those again.
func (w *worker) getAll() {
	hits := 0
	for i, key := range w.keys {
		w.seen[i] = ""
		if got, hit := w.Get(key); hit {
			w.seen[i], hits = got, hits+1
		}
	}
	w.hits += hits
	if hits <= w.capacity {
		return
	}
	var sets, gets []oracle.CacheCall
	for i, key := range w.keys {
		if got, hit := w.Get(key); hit && got == w.seen[i] {
			sets, gets = append(sets, setOf(key, got)), append(gets, getOf(key, got, true))
		}
	}
	if len(gets) > w.capacity {
		w.note("gets showed more entries at once than its capacity"+w.when, slices.Concat(sets, w.settled, gets)...)
	}
}

// finish is for when the threads have stopped. It counts the entries, and deletes them.
func (w *worker) finish() {
	if w.history.has(Settle) {
		w.settle()
		w.when, w.settled = ", after a settle", []oracle.CacheCall{{Op: oracle.CacheSettle}}
	}
	w.getAll()
	if w.counter != nil {
		count := w.counter.Len()
		var calls []oracle.CacheCall
		for _, key := range w.keys {
			calls = append(calls, setOf(key, ""))
		}
		if count > min(w.capacity, len(w.keys)) {
			w.note(fmt.Sprint("afterwards len() was ", count), append(append(calls, w.settled...), oracle.CacheCall{Op: oracle.CacheLen, Count: count})...)
		}
	}
	for _, key := range w.keys {
		w.Delete(key)
		w.clock.Tick()
	}
}

// note keeps the first oddity of each kind. In the format, KEY and VALUE stand for those of the last call.
func (w *worker) note(format string, calls ...oracle.CacheCall) {
	if slices.ContainsFunc(w.oddities, func(o oddity) bool { return o.format == format }) {
		return
	}
	last := calls[len(calls)-1]
	why := strings.NewReplacer("KEY", word(last.Key), "VALUE", word(last.Value)).Replace(format)
	var earlier []oracle.CacheCall
	if slices.Contains(w.mix, SetTTL) { // A cache that keeps deadlines may have kept this one.
		earlier = []oracle.CacheCall{{Op: oracle.CacheSetWithTTL, Key: w.keys[w.thread%len(w.keys)], Value: "earlier", TTL: w.Duration}}
	}
	w.oddities = append(w.oddities, oddity{format, why, append(earlier, calls...)})
}

func setOf(key, value string) oracle.CacheCall {
	return oracle.CacheCall{Op: oracle.CacheSet, Key: key, Value: value}
}

func getOf(key, got string, hit bool) oracle.CacheCall {
	return oracle.CacheCall{Op: oracle.CacheGet, Key: key, Value: got, Hit: hit}
}

// judgeStress judges a history whose first call is a stress step.
func (t *trial) judgeStress() {
	first, contract := t.Calls[0], t.contract
	if t.RealTime {
		contract = heldUp(contract)
	}
	for _, odd := range first.findings.oddities {
		if odd.format == loadUndidSet {
			if setMayBeLost := contract.MayLose || contract.DropsWrites || contract.FixedTTL > 0; !setMayBeLost {
				t.BreakByRace(WriteWins, 1, odd.why)
			}
			continue
		}
		var state oracle.CacheState
		for _, call := range odd.calls {
			call.Start, call.End = first.From, first.To
			if !contract.Step(&state, call) {
				t.Break(engine.Atomic, 1, odd.why)
				return
			}
		}
	}
	if engine.Overlaps(t.Calls) > 0 || slices.ContainsFunc(t.Calls, func(c *Call) bool { return c.Op == GetOrLoad }) { // No case that the suite makes has both, so this one is not judged further.
		t.Undecided(engine.Atomic)
		return
	}
	// The contract must know that the step's keys have been set, perhaps with a time to live, and deleted.
	var calls []*Call
	for i := range first.Keys {
		calls = append(calls, &Call{Op: SetTTL, Key: first.key(i)}, &Call{Op: Delete, Key: first.key(i)})
	}
	if r := follow(contract, append(calls, t.Calls...)); r != nil {
		t.Break(engine.Atomic, t.line(r.call), "the threads left it damaged, so that no order of their calls explains this")
	} else if first.findings.hits > 0 {
		t.Tested(engine.Atomic, first.findings.overlaps)
	}
}

// stressCases has a case for each kind of damage that a race does.
func (p Profile) stressCases() (cases []Case) {
	const threads, overlaps = 4, 15_000
	for _, w := range []struct {
		capacity, keys int64
		mix            string
	}{
		{1, 6, "set get_all"},                        // A race that leaves one entry too many is seen before the next set mends it.
		{4, 64, "set"},                               // Nearly every set evicts.
		{6, 6, "set get"},                            // No set evicts, so every get must hit.
		{24, 6, "set set get delete"},                // Keys come and go with room to spare, so a key that is stored twice stays so.
		{4, 4, "set get get set_with_ttl"},           // Entries expire at once, while they are read and replaced.
		{4, 4, "set delete get_or_load get_or_load"}, // Loads end while their keys are set.
	} {
		if p.Allowed(0) != 0 {
			w.mix = strings.ReplaceAll(w.mix, string(SetTTL), string(Delete))
		}
		loops := Step{Op: stress, Key: stressKeyPrefix, Keys: w.keys, Mix: w.mix, Threads: threads, Times: overlaps}
		used := min(w.keys, w.capacity-1)
		cases = append(cases, newCase(w.capacity,
			loops, Step{Op: Len}, each(Set, stressKeyPrefix, used), each(Set, "k", w.capacity-used),
			each(Get, stressKeyPrefix, used), each(Get, "k", w.capacity-used), one(Set, "a"), Step{Op: Len}, each(Get, stressKeyPrefix, used),
		))
	}
	return cases
}
