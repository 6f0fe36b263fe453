package rest_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stormproof/stormproof/impl/cache/rest"
)

// serve returns the address of a running service, and a channel for the result of Serve.
func serve(ctx context.Context, tb testing.TB) (string, chan error) {
	listening, ended := make(chan net.Addr), make(chan error, 1)
	go func() {
		ended <- rest.Serve(ctx, "127.0.0.1:0", rest.Options{Capacity: 1000}, func(addr net.Addr) { listening <- addr })
	}()
	select {
	case addr := <-listening:
		return addr.String(), ended
	case err := <-ended:
		tb.Fatal(err)
		return "", nil
	}
}

type connection struct {
	net.Conn
	replies *bufio.Reader
}

func dial(tb testing.TB, addr string) connection {
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { conn.Close() })
	return connection{conn, bufio.NewReader(conn)}
}

// send writes raw text, and returns the status of the next reply.
func (c connection) send(tb testing.TB, text string) int {
	if _, err := io.WriteString(c, text); err != nil {
		tb.Fatal(err)
	}
	reply, err := http.ReadResponse(c.replies, nil)
	if err != nil {
		tb.Fatal(err)
	}
	defer reply.Body.Close()
	return reply.StatusCode
}

func postHead(body string, headers string) string {
	return fmt.Sprintf("POST /cache HTTP/1.1\r\nHost: 127.0.0.1\r\n%sContent-Length: %d\r\n\r\n", headers, len(body))
}

func TestShutdownFinishesRequestsUnderWay(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	addr, ended := serve(ctx, t)
	busy, idle := dial(t, addr), dial(t, addr)
	const body = `{"key":"k","value":1}`
	idle.send(t, postHead(body, "")+body)
	if status := busy.send(t, postHead(body, "Expect: 100-continue\r\n")); status != 100 {
		t.Fatalf("got %d", status)
	}
	stop()
	if _, err := idle.replies.ReadByte(); err == nil {
		t.Error("an idle connection was not closed")
	}
	if status := busy.send(t, body); status != 201 {
		t.Errorf("the request under way got %d", status)
	}
	if err := <-ended; err != nil {
		t.Error(err)
	}
}

func TestForeignHostIsRefusedWithoutAToken(t *testing.T) {
	addr, _ := serve(t.Context(), t)
	conn := dial(t, addr)
	for host, want := range map[string]int{addr: 200, "LocalHost:1": 200, "[::1]:80": 200, "rebound.test": 403, "127.0.0.1.rebound.test:80": 403} {
		if got := conn.send(t, "GET /stats HTTP/1.1\r\nHost: "+host+"\r\n\r\n"); got != want {
			t.Errorf("Host %s: got %d, want %d", host, got, want)
		}
	}
}

func TestLongestKeyCanBeRead(t *testing.T) {
	addr, _ := serve(t.Context(), t)
	conn, length := dial(t, addr), 1<<20-20
	body := `{"key":"` + strings.Repeat("/", length) + `","value":1}`
	stored := conn.send(t, postHead(body, "")+body)
	if read := conn.send(t, "GET /cache/"+strings.Repeat("%2F", length)+" HTTP/1.1\r\nHost: localhost\r\n\r\n"); stored != 201 || read != 200 {
		t.Errorf("got %d and %d", stored, read)
	}
}
