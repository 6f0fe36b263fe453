package engine

import "sync/atomic"

// Stage is how far a call has come.
type Stage int32

// The stages, in the order in which an account shows their calls.
const (
	NotStarted Stage = iota
	Finished
	Running
	Crashed
)

// Phase follows one call. After a crash other threads may still be running, and only the result
// of a call that is Finished may be read.
type Phase struct{ stage atomic.Int32 }

// Run makes the call.
func (p *Phase) Run(call func()) {
	outcome := Crashed
	p.stage.Store(int32(Running))
	defer func() { p.stage.Store(int32(outcome)) }()
	call()
	outcome = Finished
}

// Stage returns how far the call has come.
func (p *Phase) Stage() Stage { return Stage(p.stage.Load()) }
