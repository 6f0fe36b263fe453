// Package crawltest checks a concurrent crawler against the contract in docs/crawler.md, on generated
// graphs whose fetches take fake time.
//
// Its clauses are fetch-once, bounded, terminates, reachable, parallel, cancel, no-leak and no-panic.
package crawltest

import (
	"context"
	"testing"

	"pgregory.net/rapid"

	"github.com/stormproof/stormproof/props"
	"github.com/stormproof/stormproof/props/internal/engine"
)

// Links lists the links of a page.
type Links = func(ctx context.Context, url string) ([]string, error)

// Crawler returns the URLs that can be reached from start, with up to so many fetches in flight.
type Crawler = func(ctx context.Context, start string, workers int, links Links) ([]string, error)

// Run checks crawl, and fails t with a reduced graph if it is wrong.
func Run(t *testing.T, crawl Crawler, options ...props.Option) {
	t.Helper()
	suite(crawl).Run(t, options)
}

// Fuzz is [Run] on graphs made from the fuzzer's bytes.
func Fuzz(f *testing.F, crawl Crawler, options ...props.Option) {
	f.Helper()
	suite(crawl).Fuzz(f, options)
}

// Property is [Run] as a property for [rapid.Check].
func Property(t *testing.T, crawl Crawler, options ...props.Option) func(*rapid.T) {
	t.Helper()
	return suite(crawl).Property(t, options)
}

// Check reports on every clause. It saves nothing, and fails t only over wrong options.
func Check(t *testing.T, crawl Crawler, options ...props.Option) props.Report {
	t.Helper()
	return suite(crawl).Check(t, options)
}

func suite(crawl Crawler) engine.Suite[setup, step, history] {
	return func(o props.Options) (engine.System[setup, step, history], func(*testing.T) engine.Target[setup, step, history], error) {
		return system, engine.Timed(func(setup) Crawler { return crawl }, execute, o), engine.ReadSettings(o.Settings, nil)
	}
}
