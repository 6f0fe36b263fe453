//go:build !(amd64 && gc && !race)

package release

// Plain is false where ordinary loads or stores may pass one another, and under the race detector, which has to be
// shown each store. On arm64, sync/atomic's stores are release stores already.
const Plain = false
