package restcheck

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/stormproof/stormproof/props/internal/cachesuite"
	"github.com/stormproof/stormproof/props/internal/engine"
)

// mustNotEvict reports whether the server may hold entries that the user has not agreed to lose.
func (p profile) mustNotEvict() bool { return p.shared && p.Capacity == 0 && !p.AllowEviction }

// requireRoom ends the check unless the server shows that it is empty, or has room for a case.
// Any new key evicts from a full cache, and the API has no way to ask if it is full. So
// only a server with a /stats like ours can show that.
func (s *session) requireRoom() error {
	const needed = fewKeys + 1 // and the canary
	var stats struct{ Capacity, Entries *int64 }
	r, err := s.roundTrip(s.ctx, request{method: http.MethodGet, target: "/stats"})
	known := err == nil && r.code == http.StatusOK && json.Unmarshal(r.body, &stats) == nil && stats.Capacity != nil && stats.Entries != nil
	if known && (*stats.Entries == 0 || *stats.Entries+needed <= *stats.Capacity) {
		return nil
	}
	why := "the server does not say whether it is full"
	if known {
		why = fmt.Sprintf("the server holds %d entries of %d", *stats.Entries, *stats.Capacity)
	}
	// If we are not even let in, that is what the user needs to hear.
	if err := engine.Guard(func() error { s.do(&cachesuite.Call{Op: cachesuite.Get, Key: canary}); return nil }); errors.Is(err, engine.ErrSetup) {
		return err
	}
	return fmt.Errorf("%w: %s, and the check keeps up to %d entries in it, which may evict as many of yours\n"+
		"if they may go, pass --allow-eviction; if all may go, pass --capacity, and eviction is checked too", engine.ErrSetup, why, needed)
}
