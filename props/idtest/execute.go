package idtest

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/stormproof/stormproof/props"
	"github.com/stormproof/stormproof/props/internal/engine"
)

// A call is a step with its result. Repeated allocations stop at the first that fails.
type call struct {
	step
	engine.Stamps
	ids []int
	err error

	tallies  []tally // of a loop
	overlaps int
}

type history struct {
	calls []*call
	engine.Closing
	fakeTime bool
}

func execute(subject Allocator, kase idCase, h *history, clock *engine.Clock) error {
	closeSubject, err := engine.Closer(subject)
	if err != nil {
		return err
	}
	h.fakeTime = clock.Fake()
	for _, s := range kase.Steps {
		h.calls = append(h.calls, &call{step: s, OnThread: s.Thread})
	}
	if err := engine.Play(clock, h.calls, func(c *call) {
		switch c.Op {
		case release:
			c.err = subject.Release(int(c.ID))
		case allocate:
			c.allocate(subject, clock)
		default:
			engine.Abort(c.loop(subject, kase.Setup.Size, clock))
		}
	}); err != nil {
		return err
	}
	h.Close(closeSubject)
	return nil
}

func (c *call) allocate(subject Allocator, clock *engine.Clock) {
	for i := range c.Times {
		if i > 0 {
			clock.Tick()
		}
		var id int
		if id, c.err = subject.Allocate(); c.err != nil {
			return
		}
		c.ids = append(c.ids, id)
	}
}

func narrate(c idCase, h history) []props.Line {
	account := append([]props.Line{{Call: fmt.Sprintf("new(size %d)", c.Setup.Size)}}, engine.Account(h.calls)...)
	return h.WithClose(account)
}

func (s step) Text() string {
	switch {
	case s.loops():
		return s.loopText()
	case s.Op == release:
		return fmt.Sprintf("release(%d)", s.ID)
	case s.Times > 1:
		return fmt.Sprintf("allocate() %d times", s.Times)
	}
	return "allocate()"
}

func (c *call) Result() string {
	const shown = 4
	var words []string
	for i, id := range c.ids {
		if i == 0 || i >= len(c.ids)-shown {
			words = append(words, strconv.Itoa(id))
		} else if i == 1 {
			words = append(words, "...")
		}
	}
	if c.err != nil {
		words = append(words, fmt.Sprintf("fails: %.60q", c.err.Error()))
	} else if c.Op == release {
		words = append(words, "ok")
	}
	return strings.Join(words, " ")
}
