package rest_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// BenchmarkService takes turns between the service and an empty handler, on loopback. The clients
// do as little as they can, since their share of the cores flatters the ratio.
func BenchmarkService(b *testing.B) {
	const connections, requestsPerTurn = 16, 200
	empty := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer empty.Close()
	addr, _ := serve(b.Context(), b)
	body := `{"key":"k","value":"` + strings.Repeat("v", 100) + `","ttl_seconds":3600}`

	for _, request := range []struct{ name, text string }{
		{"post", postHead(body, "") + body},
		{"get", "GET /cache/k HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n"},
		{"miss", "GET /cache/absent HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n"},
	} {
		b.Run(request.name, func(b *testing.B) {
			var clients [2][]func()
			for i, addr := range []string{addr, empty.Listener.Addr().String()} {
				for range connections {
					clients[i] = append(clients[i], repeater(b, dial(b, addr), request.text, requestsPerTurn))
				}
			}
			var took [2]time.Duration
			for b.Loop() {
				for i := range clients {
					start := time.Now()
					var group sync.WaitGroup
					for _, client := range clients[i] {
						group.Go(client)
					}
					group.Wait()
					took[i] += time.Since(start)
				}
			}
			b.ReportMetric(float64(b.N*connections*requestsPerTurn)/took[0].Seconds(), "requests/s")
			b.ReportMetric(100*float64(took[1])/float64(took[0]), "%-of-empty")
		})
	}
}

// repeater learns the length of the reply once, and then need not parse it.
func repeater(b *testing.B, conn connection, request string, times int) func() {
	var first bytes.Buffer
	conn.replies.Reset(io.TeeReader(conn.Conn, &first))
	status := strconv.Itoa(conn.send(b, request))
	text, reply := []byte(request), make([]byte, first.Len())
	return func() {
		for range times {
			_, err := conn.Write(text)
			if err == nil {
				_, err = io.ReadFull(conn.Conn, reply)
			}
			if err != nil || string(reply[9:12]) != status {
				b.Errorf("got %q, %v", reply, err)
				return
			}
		}
	}
}
