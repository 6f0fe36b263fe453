package cachesuite

import (
	"fmt"
	"slices"

	"github.com/stormproof/stormproof/props"
)

// why says what the refused call should have returned.
func (r *refusal) why(clause props.Clause) string {
	switch {
	case r.call.Op == Len:
		return r.whyNotThatCount()
	case r.call.Hit:
		return r.whyNoHit(clause)
	case r.call.part != nil && !r.contract.Outlook(r.before, r.call.Key, r.call.To).MayHold:
		return "want no more than one load"
	case r.call.part != nil:
		return "it should not have loaded; " + r.whyNoMiss(clause)
	}
	return r.whyNoMiss(clause)
}

func (r *refusal) whyNotThatCount() string {
	fewest, most := r.contract.LenRange(r.before, r.call.To)
	if r.call.count > most {
		return fmt.Sprint("want at most ", most)
	}
	return fmt.Sprint("want at least ", fewest)
}

func (r *refusal) whyNoHit(clause props.Clause) string {
	entry := r.contract.Outlook(r.before, r.call.Key, r.call.To)
	switch {
	case clause == LastWrite && entry.MayHold:
		return fmt.Sprintf("want %s, the value last set", word(entry.Value))
	case clause == LastWrite:
		return "want a miss: it has been deleted, or was never set"
	case clause == Capacity || clause == SettleClause:
		return fmt.Sprintf("so it held %d entries at once", r.contract.Capacity+1)
	case clause == LRUOrder:
		return "want a miss: it was the least recently used"
	case !entry.MayHold:
		return "want a miss: it was gone before, and has not been set since"
	case entry.TTL <= 0:
		return "want a miss: a ttl of 0 or less has already passed"
	case r.call.From <= entry.Latest: // The last value is live, so the hit gave one that a dropped set might have left.
		return fmt.Sprintf("want %s or a miss: the earlier value has expired", word(entry.Value))
	}
	return fmt.Sprintf("want a miss: it expired %v ago", r.call.From-entry.Latest+r.contract.Slack)
}

func (r *refusal) whyNoMiss(clause props.Clause) string {
	entry := r.contract.Outlook(r.before, r.call.Key, r.call.To)
	want := "want " + word(entry.Value)
	switch {
	case clause == LRUOrder:
		if victim, found := r.lastVictim(); found {
			return fmt.Sprintf("%s: %s was the least recently used", want, word(victim))
		}
		return want + ": it was not the least recently used"
	case entry.AtRisk:
		want += ": other misses account for every eviction"
	default:
		want += ": it cannot have been evicted"
	}
	if entry.Latest == forever {
		return want + ", and it has no deadline"
	}
	return fmt.Sprintf("%s, and it has %v to live", want, entry.Earliest+r.contract.Slack-r.call.To)
}

// lastVictim is the key that the last eviction should have taken. Of all the keys that the contract takes
// for evicted, it is the one that was used last.
func (r *refusal) lastVictim() (key string, found bool) {
	deleted := map[string]bool{}
	for _, c := range slices.Backward(r.earlier) {
		deleted[c.Key] = deleted[c.Key] || c.Op == Delete
		if used := c.Sets() || c.Hit; used && !deleted[c.Key] && !r.contract.Outlook(r.before, c.Key, r.call.To).MayHold {
			return c.Key, true
		}
	}
	return "", false
}
