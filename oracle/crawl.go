package oracle

// A Visit is a page that a crawl reached, and the fewest links that lead to it.
type Visit struct {
	URL, Parent string
	Depth       int
}

// Crawl returns the pages that can be reached from start, breadth first.
func Crawl(start string, links map[string][]string) []Visit {
	visits, seen := []Visit{{URL: start}}, map[string]bool{start: true}
	for i := 0; i < len(visits); i++ {
		for _, link := range links[visits[i].URL] {
			if !seen[link] {
				seen[link] = true
				visits = append(visits, Visit{link, visits[i].URL, visits[i].Depth + 1})
			}
		}
	}
	return visits
}
