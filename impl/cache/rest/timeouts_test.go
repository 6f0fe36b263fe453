package rest

import (
	"context"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"
)

// pipes listens in memory, where fake time applies.
type pipes chan net.Conn

func (p pipes) Addr() net.Addr { return &net.TCPAddr{} }
func (p pipes) Close() error   { close(p); return nil }
func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

type watchedConn struct {
	net.Conn
	onClose func()
}

func (c watchedConn) Close() error { c.onClose(); return c.Conn.Close() }

func TestStalledClientsAreCutOff(t *testing.T) {
	const get, halfAPost = "GET /stats HTTP/1.1\r\nHost: a\r\n\r\n", "POST /cache HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n{"
	for name, test := range map[string]struct {
		sends            string
		reads, shutsDown bool
		want             time.Duration
	}{
		"in the header":    {sends: "GET /stats HT", reads: true, want: 10 * time.Second},
		"in the body":      {sends: halfAPost, reads: true, want: 30 * time.Second},
		"before the reply": {sends: get, want: 30 * time.Second},
		"between requests": {sends: get, reads: true, want: 2 * time.Minute},
		"at shutdown":      {sends: halfAPost, reads: true, shutsDown: true, want: 10 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				service, _ := New(Options{Capacity: 1})
				ctx, shutDown := context.WithCancel(t.Context())
				defer shutDown()
				listener, ended := make(pipes), make(chan error)
				go func() { ended <- serveOn(ctx, listener, service) }()

				client, server := net.Pipe()
				defer client.Close()
				open, noteClose := context.WithTimeout(t.Context(), time.Hour)
				defer noteClose()
				start := time.Now()
				listener <- watchedConn{server, noteClose}
				if _, err := io.WriteString(client, test.sends); err != nil {
					t.Fatal(err)
				}
				if test.reads {
					go func() { _, _ = io.Copy(io.Discard, client) }() // until it is cut off
				}
				synctest.Wait()
				if test.shutsDown {
					shutDown()
				}
				<-open.Done()
				if got := time.Since(start).Truncate(time.Second); got != test.want {
					t.Errorf("it was cut off after %v, want %v", got, test.want)
				}
				shutDown()
				if err := <-ended; err != nil {
					t.Error(err)
				}
				synctest.Sleep(time.Second) // After half a request, net/http's goroutine lingers for half a second.
			})
		})
	}
}
