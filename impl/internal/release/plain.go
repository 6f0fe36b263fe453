//go:build amd64 && gc && !race

package release

// Plain says that ordinary loads keep their order, and ordinary stores theirs. An amd64 processor promises that, and
// Go's compiler moves neither past an atomic operation. So an assignment is a release store. sync/atomic uses an exchange
// there, which takes as long as some twenty assignments.
const Plain = true
