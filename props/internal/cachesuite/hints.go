package cachesuite

import (
	"slices"
	"time"

	"github.com/stormproof/stormproof/props"
	"github.com/stormproof/stormproof/props/internal/engine"
)

// Suggest proposes the settings that might describe the subject of a failure. One short history fits many of
// them, so each asks the engine to try it on the core before it is shown. In real time that would take too
// long for the settings about time, so only the common ones are proposed.
func (p Profile) Suggest(_ Case, h History) (suggestions []engine.Suggestion) {
	ofTime := []props.Clause{Expiry, Retains}
	coarse := []time.Duration{time.Microsecond, time.Millisecond, 10 * time.Millisecond, 100 * time.Millisecond, time.Second, 5 * time.Second, 10 * time.Second, time.Minute}
	shortLimits := []time.Duration{time.Millisecond, time.Second, time.Minute}
	if p.RealTime {
		ofTime, coarse, shortLimits = nil, []time.Duration{time.Second}, nil
	}
	flag := func(name, option string, tryOn []props.Clause) {
		suggestions = append(suggestions, engine.Suggestion{Name: name, Value: "true", Option: "cachetest." + option + "()", TryOn: tryOn})
	}
	durations := func(name, option string, values ...time.Duration) {
		for _, d := range slices.Compact(values) {
			if d > 0 {
				s := engine.SuggestDuration(name, "cachetest."+option, d)
				s.TryOn = ofTime
				suggestions = append(suggestions, s)
			}
		}
	}

	shortest, longest, timed := ttlRange(h)
	if age := youngestMiss(h, Set); p.fixedTTL == 0 {
		durations("fixed-ttl", "FixedTTL", age.Round(time.Second), age.Round(time.Millisecond))
	}
	if timed || p.fixedTTL > 0 {
		flag("sliding-ttl", "SlidingTTL", ofTime)
		flag("keeps-ttl", "KeepsTTL", ofTime)
		if shortest <= 0 {
			durations("min-ttl", "MinTTL", 1)
		}
		// These are the limits of a cache that shortens a long time to live, and of one that overflows on it.
		age := youngestMiss(h, SetTTL)
		limits := []time.Duration{age.Round(time.Second), 100 * year, 10 * year, year, 30 * day, day}
		durations("max-ttl", "MaxTTL", slices.DeleteFunc(limits, func(d time.Duration) bool { return d >= longest || d < 10*time.Second })...)
		durations("min-ttl", "MinTTL", shortLimits...)
		durations("coarse-ttl", "CoarseTTL", coarse...)
	}
	// A dropped set shows as an old value, as a lost entry, as one that expired early, or as the wrong victim.
	flag("drops-writes", "DropsWrites", append([]props.Clause{LastWrite, Retains, LRUOrder}, ofTime...))
	return suggestions
}

// ttlRange returns the shortest and the longest time to live that was given, if any was.
func ttlRange(h History) (shortest, longest time.Duration, timed bool) {
	shortest = forever
	for _, c := range h.Calls {
		if c.Op == SetTTL {
			shortest, longest, timed = min(shortest, c.Duration), max(longest, c.Duration), true
		}
	}
	return shortest, longest, timed
}

// youngestMiss returns the least age at which an entry that op had set was missed, or 0. In a reduced case
// that is how long the cache keeps such entries.
func youngestMiss(h History, op Op) (youngest time.Duration) {
	lastSet := map[string]*Call{}
	for _, c := range h.Calls {
		set := lastSet[c.Key]
		switch {
		case c.Sets():
			lastSet[c.Key] = c
		case c.Op == Get && !c.Hit && set != nil && set.Op == op && (youngest == 0 || c.From-set.From < youngest):
			youngest = c.From - set.From
		}
	}
	return youngest
}
