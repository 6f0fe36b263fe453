package restcheck

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/stormproof/stormproof/props"
	"github.com/stormproof/stormproof/props/internal/cachesuite"
	"github.com/stormproof/stormproof/props/internal/engine"
)

// A handshake uses each request once, on one key, to learn whether we and the server mean the same API.
// If we do not, every case would fail, and most would blame a clause that has nothing to do with it.
type handshake struct {
	*session
	exchanges []exchange
}

// A misfit is how a handshake went wrong.
type misfit struct {
	clause  props.Clause // that it breaks, if the API is right
	want    string
	finding string
	advice  string
	// mayPass says that another client, or a cache that writes in the background, could be the cause.
	mayPass bool
}

const (
	handshakeKey, absentKey, handshakeValue = "a", "b", "greetings"
	// The pauses start at 2 ms and double, and so take half a second in all.
	firstPause, lastPause = 2 * time.Millisecond, 256 * time.Millisecond
)

// shakeHands returns a crash, and the calls that led to it, if the server does not fit the API. A request that
// gets no reply is left for the cases to show.
func (s *session) shakeHands() (h history, crash *engine.Crash) {
	defer s.cleanUp([]string{handshakeKey}) //nolint:errcheck // the next case meets the same failure
	shake := handshake{session: s}
	var wrong *misfit
	err := engine.Guard(func() error {
		for pause := firstPause; pause <= lastPause; pause *= 2 {
			shake.exchanges = nil
			if wrong = shake.try(pause); wrong == nil || !wrong.mayPass {
				break
			}
		}
		return nil
	})
	if err != nil || wrong == nil {
		return h, nil
	}
	lines := []string{wrong.finding}
	for _, x := range shake.exchanges {
		h.Calls = append(h.Calls, x.call)
		lines = append(lines, fmt.Sprint("  sent  ", x.request), fmt.Sprint("  got   ", x.reply))
	}
	lines = append(lines, wrong.advice, `"stormproof clauses rest" lists the settings, and docs/check.md explains them.`)
	return h, &engine.Crash{Clause: wrong.clause, Why: "want " + wrong.want, Detail: strings.Join(lines, "\n") + "\n", Final: true}
}

// call returns the reply, and its flaw if it cannot be understood.
func (h *handshake) call(op cachesuite.Op, key string) (x exchange, wrong *flaw) {
	c := &cachesuite.Call{Op: op, Key: key}
	if c.Sets() {
		c.Value = handshakeValue
	}
	if op == cachesuite.SetTTL {
		c.Duration = h.Allowed(time.Hour)
	}
	x, err := h.send(c)
	engine.Abort(err)
	h.exchanges = append(h.exchanges, x)
	c.Run(func() {}) // which gives it a line in the account
	if c.Got, c.Hit, wrong = h.read(x); wrong != nil && !wrong.understood {
		return x, wrong
	}
	return x, nil
}

// look gets the key, and does so again after a pause if it is not yet as it should be.
func (h *handshake) look(wantHit bool, pause time.Duration) (x exchange, wrong *flaw) {
	if x, wrong = h.call(cachesuite.Get, handshakeKey); wrong != nil || x.call.Hit == wantHit {
		return x, wrong
	}
	h.exchanges = h.exchanges[:len(h.exchanges)-1]
	h.sleep(pause)
	return h.call(cachesuite.Get, handshakeKey)
}

func (h *handshake) try(pause time.Duration) *misfit {
	// Against our own API, whatever else is wrong is the server's fault, and a case will show it better.
	if wrong := h.tryStoring(pause); wrong != nil || !h.api.described {
		return wrong
	}
	if wrong := h.tryMissing(); wrong != nil {
		return wrong
	}
	if h.api.setWithTTL.exists() {
		if _, wrong := h.call(cachesuite.SetTTL, handshakeKey); wrong != nil {
			return &misfit{
				finding: "It refuses an entry with a time to live.",
				advice:  h.advise("set-with-ttl") + "\nIf it takes no time to live, or none so long: --set set-with-ttl=none, or --set max-ttl=1m",
			}
		}
	}
	if h.api.remove.exists() {
		return h.tryDeleting(pause)
	}
	return nil
}

func (h *handshake) tryStoring(pause time.Duration) *misfit {
	if _, wrong := h.call(cachesuite.Set, handshakeKey); wrong != nil {
		return &misfit{
			clause: wrong.clause, want: wrong.want,
			finding: "It has accepted no entry, so nothing else can be checked.", advice: h.advise("set", "get"),
		}
	}
	x, wrong := h.look(true, pause)
	if wrong == nil && x.call.Hit && (x.call.Got == handshakeValue || !h.api.described) {
		return nil
	}
	wrong = cmp.Or(wrong, &flaw{clause: cachesuite.Retains, want: handshakeValue})
	if pattern := patternOfHit(x, handshakeValue); pattern != "" {
		return &misfit{
			clause: wrong.clause, want: wrong.want,
			finding: "The value comes back in another form than was expected, so nothing else can be checked.",
			advice:  "If that form is right, pass " + engine.SetFlag("hit", pattern),
		}
	}
	return &misfit{
		clause: wrong.clause, want: wrong.want, mayPass: true,
		finding: "What is stored does not come back, so nothing else can be checked.", advice: h.advise("set", "get"),
	}
}

func (h *handshake) tryDeleting(pause time.Duration) *misfit {
	advice := h.advise("delete") + "\nIf it has no delete: --set delete=none"
	if x, wrong := h.call(cachesuite.Delete, handshakeKey); wrong != nil || x.reply.code == http.StatusNotFound {
		return &misfit{finding: "It refuses to delete an entry that it has.", advice: advice, mayPass: wrong == nil}
	}
	if !h.api.deleteGuessed { // Then an entry that stays is the server's fault.
		return nil
	}
	if x, wrong := h.look(false, pause); wrong == nil && x.call.Got == handshakeValue {
		return &misfit{finding: "The entry is still there after a delete, whose request was a guess from that of a get.", advice: advice, mayPass: true}
	}
	return nil
}

func (h *handshake) tryMissing() *misfit {
	x, wrong := h.call(cachesuite.Get, absentKey)
	if wrong == nil && !x.call.Hit {
		return nil
	}
	if x.call.Got == handshakeValue {
		return &misfit{finding: "A key that was never set gives the value of another, so the server may not have seen the keys.", advice: h.advise("set", "get")}
	}
	return &misfit{
		finding: "A key that was never set does not give the reply of a miss.",
		advice:  "If that reply is right, pass " + engine.SetFlag("miss", patternOfMiss(x)),
	}
}

// advise names the settings that describe some requests, with an example of each.
func (h *handshake) advise(names ...string) string {
	words := []string{"If the server wants other requests, describe them, as in:"}
	for _, s := range h.api.settings() {
		if slices.Contains(names, s.Name) {
			words = append(words, engine.SetFlag(s.Name, s.Example))
		}
	}
	return strings.Join(words, " ")
}
