package caches_test

import (
	"testing"
	"time"

	"github.com/stormproof/stormproof/experiments/peers/caches"
	"github.com/stormproof/stormproof/props"
	"github.com/stormproof/stormproof/props/cachetest"
)

type subject struct{ cache caches.Cache[string, string] }

func (s subject) Get(key string) (string, bool) { return s.cache.Get(key) }
func (s subject) Set(key, value string)         { s.cache.Set(key, value); s.cache.Settle() }
func (s subject) Delete(key string)             { s.cache.Delete(key); s.cache.Settle() }
func (s subject) Close()                        { s.cache.Close() }

// The suite raises no false alarm on a published cache, and bears out the benchmark's labels:
// those called exact keep the whole contract, and the others do not.
func TestWhatEachLibraryPromises(t *testing.T) {
	for _, library := range caches.All[string, string]() {
		check := func(t *testing.T, ttl time.Duration, options ...props.Option) props.Report {
			return cachetest.Check(t, func(capacity int) subject { return subject{library.New(capacity, ttl)} },
				append(options, props.FailFast())...)
		}
		t.Run(library.Name, func(t *testing.T) {
			var reports []props.Report
			if library.Exact {
				reports = append(reports, check(t, 0, props.Budget(time.Second)),
					check(t, time.Minute, props.Budget(time.Second), cachetest.FixedTTL(time.Minute), cachetest.CoarseTTL(time.Millisecond)))
			} else {
				if report := check(t, 0, props.Waive("atomic"), props.Budget(time.Minute)); report.Verdict() != props.Fail {
					t.Errorf("it is labelled approximate, yet: %v", report)
				}
				reports = append(reports, check(t, 0, props.Budget(time.Second), props.Waive("retains", "capacity", "atomic")))
			}
			for _, report := range reports {
				if report.Verdict() != props.Pass {
					t.Error(report)
				}
			}
		})
	}
}
