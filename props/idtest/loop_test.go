package idtest

import (
	"context"
	"errors"
	"testing"

	"github.com/stormproof/stormproof/internal/testkit/must"
	"github.com/stormproof/stormproof/props"
	"github.com/stormproof/stormproof/props/internal/engine"
)

var errRefused = errors.New("refused")

// busy answers a thread while another holds the only id. That one releases it before this thread does.
type busy struct{}

func (busy) Allocate() (int, error) { return 0, errRefused }
func (busy) Release(int) error      { return errRefused }

// The loop's release of a free id has marked it as used, and so the allocation after the loop fails.
func TestLoopThatReleasesAFreeIDMayDoAnythingOnlyUnderTheWaiver(t *testing.T) {
	kase := idCase{Setup: setup{Size: 1}, Steps: []step{{Op: compete, Times: 1, Threads: 2}, {Op: allocate, Times: 1}}}
	target := func(context.Context, idCase) (history, error) {
		threads := []tally{{balance: []int{0}, last: 0}, {balance: []int{0}, last: 0}}
		threads[0].round(busy{}, compete)
		return history{calls: []*call{{step: kase.Steps[0], tallies: threads}, {step: kase.Steps[1], err: errRefused}}}, nil
	}
	for waived, wantFailure := range map[string]bool{"release": false, "lowest-first": true} {
		o := must.Get(engine.Resolve([]props.Option{props.Waive(waived)}))
		checker := must.Get(engine.NewChecker(newProfile(o, true).system(), target, o))
		if failed := checker.Rerun(t.Context(), kase); failed != wantFailure || checker.Err() != nil {
			t.Errorf("with %s waived: %v", waived, checker.Report())
		}
	}
}
