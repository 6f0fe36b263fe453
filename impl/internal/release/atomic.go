//go:build !(amd64 && gc && !race)

package release

// On arm64, sync/atomic's stores are release stores already. The race detector has to be shown each one.
const plain = false
