package restcheck

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/stormproof/stormproof/props/internal/cachesuite"
	"github.com/stormproof/stormproof/props/internal/child"
	"github.com/stormproof/stormproof/props/internal/engine"
)

// serverPool keeps a server for each capacity. A case has keys of its own, and deletes them afterwards.
type serverPool struct {
	profile
	program *child.Program
	running map[int64]*endpoint
	fits    bool // A handshake has found nothing wrong.
}

type endpoint struct {
	*child.Server
	client            *http.Client
	probed, keepAlive bool
}

func (s *serverPool) stop() {
	for _, server := range s.running {
		server.client.CloseIdleConnections()
	}
	clear(s.running)
	s.program.Close()
}

func (s *serverPool) newClient(keepAlive bool) *http.Client {
	return &http.Client{
		Timeout:       s.program.TimeLimit,
		Transport:     &http.Transport{DisableKeepAlives: !keepAlive, MaxIdleConnsPerHost: engine.MaxThreads, IdleConnTimeout: time.Second},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func (s *serverPool) serverFor(ctx context.Context, c cacheCase) (*endpoint, error) {
	size := s.Capacity
	if s.Resizable {
		size = cmp.Or(c.Setup.Capacity, mediumCapacity)
	}
	if server := s.running[size]; server != nil {
		return server, nil
	}
	if len(s.running) > len(startedCapacities) {
		s.stop()
	}
	started, err := child.Serve(ctx, s.program, s.URL, size)
	if err != nil {
		return nil, err
	}
	server := &endpoint{Server: started, client: s.newClient(false)}
	s.running[size] = server
	return server, nil
}

// keepsAliveWell tells whether to reuse connections, which brings racing requests closer together. Many small
// servers attend to one connection at a time, or stall each reply on a used one for 40 ms by Nagle's algorithm.
func (s *serverPool) keepsAliveWell(ctx context.Context, server *endpoint) bool {
	const rounds, stall = 3, 15 * time.Millisecond // A round that meets Nagle's algorithm is slower by far more.
	writer := s.newSession(ctx, server)
	defer writer.cleanUp([]string{canary}) //nolint:errcheck // the next case meets the same failure
	var first, last time.Duration
	err := engine.Guard(func() error {
		writer.do(&cachesuite.Call{Step: setCanary})
		var readers [engine.MaxThreads]*session
		for i := range readers {
			readers[i] = s.newSession(ctx, server)
			readers[i].prefix, readers[i].client = writer.prefix, s.newClient(true)
			readers[i].client.Timeout = time.Second
			defer readers[i].client.CloseIdleConnections()
		}
		for range rounds {
			began := time.Now()
			for _, reader := range readers {
				reader.do(&cachesuite.Call{Op: cachesuite.Get, Key: canary})
			}
			last = time.Since(began)
			first = cmp.Or(first, last)
		}
		return nil
	})
	return err == nil && last < first+stall
}

func (s *serverPool) newSession(ctx context.Context, server *endpoint) *session {
	const randomLetters = 10
	prefix := "stormproof-" + strings.ToLower(rand.Text()[:randomLetters]) + "-"
	return &session{ctx: ctx, profile: s.profile, url: server.URL, prefix: prefix, client: server.client, start: time.Now()}
}

func (s *serverPool) run(ctx context.Context, c cacheCase) (history, error) {
	server, err := s.serverFor(ctx, c)
	if err != nil {
		return history{}, err
	}
	if s.mustNotEvict() {
		if err := s.newSession(ctx, server).requireRoom(); err != nil {
			return history{}, err
		}
	}
	began := time.Now()
	h, err := s.newSession(ctx, server).execute(c)
	if err == nil && !slices.ContainsFunc(c.Steps, step.Sleeps) {
		s.program.Usage.Calls += int64(len(c.Steps) + len(cachesuite.KeysOf(c)))
		s.program.Usage.Busy += time.Since(began)
	}
	if _, crashed := errors.AsType[*engine.Crash](err); !s.fits && (err == nil || crashed) { // After a case, as the probe below is.
		if shaken, misfit := s.newSession(ctx, server).shakeHands(); misfit != nil {
			return shaken, s.blameMisfit(server, misfit)
		}
		s.fits = true
	}
	if err == nil && !server.probed { // only now, so that the probe is not what crashes it
		server.probed, server.keepAlive = true, s.keepsAliveWell(ctx, server)
		server.client = s.newClient(server.keepAlive)
	}
	if ctx.Err() != nil {
		return h, ctx.Err()
	}
	crash, _ := errors.AsType[*engine.Crash](err)
	if lost, isLost := errors.AsType[noReply](err); isLost {
		if gone := server.Lost(ctx); gone != nil {
			s.stop()
			return h, gone
		}
		crash = s.explain(lost)
		if crash.Clause == status && server.keepAlive { // it may close a connection just as we use it again
			server.keepAlive, server.client = false, s.newClient(false)
			return s.run(ctx, c)
		}
	}
	if crash == nil {
		return h, err
	}
	crash.Detail += server.Blame(crash.Clause, crash.Why).Detail
	s.stop()
	return h, crash
}

// blameMisfit blames the server only if the API is our own. Otherwise the mistake may as well be in the settings.
func (s *serverPool) blameMisfit(server *endpoint, misfit *engine.Crash) error {
	misfit.Detail += server.Blame(misfit.Clause, misfit.Why).Detail
	s.stop()
	if s.api.described {
		return fmt.Errorf("%w: the server and the settings do not agree\n%s", engine.ErrSetup, misfit.Detail)
	}
	return misfit
}

// explain is for a server that still runs. It is blamed only if it took the request and hung up.
func (s *serverPool) explain(lost noReply) *engine.Crash {
	if timedOut(lost) {
		return &engine.Crash{Why: fmt.Sprintf("hangs: no whole reply within the time limit of %v", s.program.TimeLimit)}
	}
	if dial, ok := errors.AsType[*net.OpError](lost.error); ok && dial.Op == "dial" {
		return &engine.Crash{Why: lost.Error()}
	}
	return &engine.Crash{Clause: status, Why: "gives no HTTP reply: " + lost.Error()}
}

func timedOut(err error) bool {
	lost, _ := errors.AsType[noReply](err)
	timeout, ok := errors.AsType[net.Error](lost.error)
	return ok && timeout.Timeout()
}
