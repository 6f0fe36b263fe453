//go:build amd64 && gc && !race

package release

// An amd64 processor makes stores visible in their order, and Go's compiler keeps that order too. So an assignment
// is a release store. sync/atomic uses an exchange there, which takes as long as some twenty assignments.
const plain = true
