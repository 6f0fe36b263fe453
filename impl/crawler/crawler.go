// Package crawler visits every page that can be reached from a start, breadth first and in parallel.
// [Crawl] works on any function that lists a page's links, and [Site] supplies one for the web.
package crawler

import (
	"cmp"
	"context"
	"fmt"
	"sync"
)

// Links lists the links of a page. It is called from several goroutines at once.
type Links = func(ctx context.Context, url string) ([]string, error)

// Options configures a crawl. A limit of 0 is none.
type Options struct {
	Workers  int // the most fetches in flight; by default 8
	MaxDepth int // the most links to follow from the start
	MaxPages int // the most pages to fetch: the first, breadth first
}

// A Page is one that the crawl reached. If its fetch failed, it has Err and no links.
type Page struct {
	URL    string
	Parent string // the first page that links to it, and empty for the start
	Depth  int    // the fewest links from the start
	Err    error
}

// Summary says how a crawl ended.
type Summary struct {
	Pages                  int
	CutByDepth, CutByPages bool // that limit kept it from a page
}

const defaultWorkers = 8

type node struct {
	Page
	links   []string
	fetched bool
	queued  bool // it has its place in the report, and with it its final Parent and Depth
}

// A crawl keeps two queues. Pages are fetched as soon as they are known, so that a slow one holds up no
// other. They are reported exactly as a crawl with one worker would find them.
//
// Say that the start links to a and b, both link to c, and a is slow. When b arrives, c is fetched at once.
// But c joins the report's queue only when a has been reported, so its parent is a, whatever the timing.
type crawl struct {
	Options
	summary    Summary
	known      map[string]*node
	unfetched  []*node
	unreported []*node
}

// Crawl fetches each page once, and calls visit for each from the caller's goroutine. The order, depths
// and parents do not depend on timing. A failed fetch does not end the crawl. If the context does, Crawl
// returns its error as soon as the fetches in flight have returned.
func Crawl(ctx context.Context, start string, links Links, o Options, visit func(Page)) (Summary, error) {
	for name, value := range map[string]int{"Workers": o.Workers, "MaxDepth": o.MaxDepth, "MaxPages": o.MaxPages} {
		if value < 0 {
			return Summary{}, fmt.Errorf("crawler: %s is %d; want 0 or more", name, value)
		}
	}
	c := crawl{Options: o, known: map[string]*node{}}
	c.enqueue(c.discover(start, 0), "", 0)

	type result struct {
		*node
		links []string
		err   error
	}
	results, inFlight := make(chan result), 0
	var fetches sync.WaitGroup
	defer func() {
		for range inFlight {
			<-results
		}
		fetches.Wait()
	}()
	for len(c.unreported) > 0 && ctx.Err() == nil {
		for ; inFlight < cmp.Or(o.Workers, defaultWorkers) && len(c.unfetched) > 0; inFlight++ {
			n := c.unfetched[0]
			c.unfetched = c.unfetched[1:]
			fetches.Go(func() {
				found, err := links(ctx, n.URL)
				results <- result{n, found, err}
			})
		}
		r := <-results
		inFlight--
		if ctx.Err() == nil { // or else the fetch may have failed for that alone
			c.arrive(r.node, r.links, r.err, visit)
		}
	}
	if len(c.unreported) > 0 {
		return c.summary, ctx.Err()
	}
	return c.summary, nil
}

func (c *crawl) discover(url string, depth int) *node {
	n := &node{URL: url, Depth: depth}
	c.known[url], c.unfetched = n, append(c.unfetched, n)
	return n
}

func (c *crawl) enqueue(n *node, parent string, depth int) {
	n.Parent, n.Depth, n.queued = parent, depth, true
	c.unreported = append(c.unreported, n)
}

func (c *crawl) tooDeep(depth int) bool { return c.MaxDepth > 0 && depth > c.MaxDepth }

// arrive records the result of a fetch, and reports every page whose turn has come.
func (c *crawl) arrive(n *node, links []string, err error, visit func(Page)) {
	n.fetched, n.Err = true, err
	if err == nil {
		n.links = links
	}
	// The links of a page that arrives out of turn are fetched ahead. Under a limit on pages they are not,
	// since only a page in the report's queue is sure to be within the limit.
	if outOfTurn := n != c.unreported[0]; outOfTurn && c.MaxPages == 0 && !c.tooDeep(n.Depth+1) {
		for _, link := range n.links {
			if c.known[link] == nil {
				c.discover(link, n.Depth+1)
			}
		}
	}
	for len(c.unreported) > 0 && c.unreported[0].fetched {
		next := c.unreported[0]
		c.unreported = c.unreported[1:]
		c.summary.Pages++
		visit(next.Page)
		c.enqueueLinks(next)
		next.links = nil
	}
}

func (c *crawl) enqueueLinks(from *node) {
	for _, link := range from.links {
		switch n := c.known[link]; {
		case n != nil && n.queued:
		case c.tooDeep(from.Depth + 1):
			c.summary.CutByDepth = true
		case len(c.known) == c.MaxPages: // a MaxPages of 0 never matches, since the start is known
			c.summary.CutByPages = true
		case n == nil:
			c.enqueue(c.discover(link, 0), from.URL, from.Depth+1)
		default:
			c.enqueue(n, from.URL, from.Depth+1)
		}
	}
}
