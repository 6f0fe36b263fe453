package oracle

import (
	"iter"
	"slices"
)

// A Transaction is what one was seen to do. Nothing here says how the store did it.
type Transaction struct {
	Name         string
	Accesses     []Access
	Committed    bool
	Began, Ended int64 // on any clock that orders events
	Alone        bool  // no other was open when it began
}

// An Access reads or writes one key. A scan reads every key in its range, absent ones too.
// No two puts may have the same value.
type Access struct {
	Key string
	Cell
	Write, Scanned   bool
	Called, Returned int64
}

// lastWrite returns the transaction's last write to key among its first n accesses.
func (t *Transaction) lastWrite(key string, n int) *Access {
	for i := n - 1; i >= 0; i-- {
		if a := &t.Accesses[i]; a.Write && a.Key == key {
			return a
		}
	}
	return nil
}

// installs returns the write to key that the transaction has left behind, if any.
func (t *Transaction) installs(key string) *Access {
	if !t.Committed {
		return nil
	}
	return t.lastWrite(key, len(t.Accesses))
}

// HasSerialOrder reports whether the committed transactions would have read the same, had they run
// one at a time in some order on an empty store.
func HasSerialOrder(all []*Transaction) bool {
	committed := slices.DeleteFunc(slices.Clone(all), func(t *Transaction) bool { return !t.Committed })
	for range orders(committed, replays) {
		return true
	}
	return false
}

func replays(order []*Transaction) bool {
	store := map[string]Cell{}
	for _, t := range order {
		for _, a := range t.Accesses {
			if a.Write {
				store[a.Key] = a.Cell
			} else if store[a.Key] != a.Cell {
				return false
			}
		}
	}
	return true
}

// orders yields each permutation of which every prefix is viable.
func orders(all []*Transaction, viable func(prefix []*Transaction) bool) iter.Seq[[]*Transaction] {
	return func(yield func([]*Transaction) bool) {
		var extend func(prefix []*Transaction) bool
		extend = func(prefix []*Transaction) bool {
			if len(prefix) == len(all) {
				return yield(prefix)
			}
			for _, t := range all {
				if longer := append(slices.Clip(prefix), t); !slices.Contains(prefix, t) && viable(longer) && !extend(longer) {
					return false
				}
			}
			return true
		}
		extend(nil)
	}
}

// choices yields each way to pick one of counts[i] things for every i, starting with all zeros.
func choices(counts []int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		for picks := make([]int, len(counts)); yield(picks); {
			i := 0
			for ; i < len(picks) && picks[i] == counts[i]-1; i++ {
				picks[i] = 0
			}
			if i == len(picks) {
				return
			}
			picks[i]++
		}
	}
}
