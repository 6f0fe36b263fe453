package faults_test

import (
	"flag"
	"slices"
	"testing"
	"time"

	"github.com/stormproof/stormproof/internal/faults"
	"github.com/stormproof/stormproof/props"
	"github.com/stormproof/stormproof/props/backofftest"
	"github.com/stormproof/stormproof/props/buckettest"
	"github.com/stormproof/stormproof/props/cachetest"
	"github.com/stormproof/stormproof/props/crawltest"
	"github.com/stormproof/stormproof/props/idtest"
	"github.com/stormproof/stormproof/props/stormtest"
	"github.com/stormproof/stormproof/props/txtest"
)

var seeds = flag.Uint64("seeds", 1, "how many seeds to try each fault with")

func init() {
	flag.DurationVar(&faults.Gap, "gap", faults.Gap, "how long races stay open; try 0 on an idle machine")
}

const ample = time.Minute

// catches requires that the suite passes the correct subject, and blames the right clause for each fault.
func catches[Subject any](
	t *testing.T, catalogue []faults.Fault, build func(string) Subject,
	check func(*testing.T, Subject, ...props.Option) props.Report,
) {
	for seed := range *seeds {
		t.Run("correct", func(t *testing.T) {
			report := check(t, build(faults.None), props.Seed(seed))
			notHeld := func(c props.ClauseStatus) bool { return c.Status != props.Held && c.Name != "atomic" } // on a busy machine no calls may overlap
			if report.Verdict() != props.Pass || slices.ContainsFunc(report.Clauses, notHeld) {
				t.Error(report)
			}
		})
		for _, fault := range catalogue {
			t.Run(fault.Name, func(t *testing.T) {
				t.Parallel()
				// The budget is ample on any machine, and the first failure ends it.
				report := check(t, build(fault.Name), props.Seed(seed), props.Budget(ample), props.FailFast())
				if len(report.Failures) == 0 || !slices.Contains(fault.Clauses, report.Failures[0].Clause.Name) {
					t.Fatalf("it %s, so want one of %v broken; got\n%v", fault.Mistake, fault.Clauses, report)
				}
				t.Logf("found in case %d\n%v", report.Cases, report.Failures[0])
			})
		}
	}
}

func TestStorm(t *testing.T) { catches(t, faults.StormFaults, faults.Storm, stormtest.Check) }

func TestBackoff(t *testing.T) { catches(t, faults.BackoffFaults, faults.Backoff, backofftest.Check) }

func TestCache(t *testing.T) { catches(t, faults.CacheFaults, faults.Cache, cachetest.Check) }

func TestStore(t *testing.T) {
	catches(t, faults.StoreFaults, faults.Store, func(t *testing.T, store func() txtest.Store, options ...props.Option) props.Report {
		return txtest.Check(t, txtest.Serializable, store, options...)
	})
}

func TestIDs(t *testing.T) { catches(t, faults.IDFaults, faults.IDs, idtest.Check) }

func TestBucket(t *testing.T) { catches(t, faults.BucketFaults, faults.Bucket, buckettest.Check) }

func TestBucketWithoutFIFO(t *testing.T) {
	buckettest.Run(t, faults.Bucket(faults.None), props.Waive("fifo"), props.Budget(time.Second))
	report := buckettest.Check(t, faults.Bucket("smallest-first"), props.Waive("fifo"), props.FailFast(), props.Budget(ample))
	if len(report.Failures) == 0 || report.Failures[0].Clause.Name != "no-starvation" {
		t.Error(report)
	}
}

func TestCrawler(t *testing.T) { catches(t, faults.CrawlerFaults, faults.Crawler, crawltest.Check) }
