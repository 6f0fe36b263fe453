package subjects

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stormproof/stormproof/impl/cache/rest"
)

// RESTClient is a client of our REST service, over a real connection. It takes only positive times
// to live, and needs real time.
type RESTClient struct {
	server  *httptest.Server
	handler *rest.Handler
}

// REST starts a server on loopback, and returns a constructor that gives it a new cache each time.
func REST(tb testing.TB) func(capacity int) RESTClient {
	var current atomic.Pointer[rest.Handler]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { current.Load().ServeHTTP(w, r) }))
	server.Client().Transport.(*http.Transport).MaxIdleConnsPerHost = 8
	tb.Cleanup(server.Close)
	return func(capacity int) RESTClient {
		current.Store(must(rest.New(rest.Options{Capacity: capacity})))
		return RESTClient{server, current.Load()}
	}
}

// The suite uses the empty key too, which the service refuses.
const keyPrefix = "."

type restEntry struct {
	Key   string  `json:"key"`
	Value string  `json:"value"`
	TTL   float64 `json:"ttl_seconds,omitempty"`
}

func (c RESTClient) call(method, path string, body []byte, allowed ...int) (status int, reply []byte) {
	response, err := c.server.Client().Do(must(http.NewRequest(method, c.server.URL+path, bytes.NewReader(body))))
	if err != nil {
		panic(err)
	}
	defer response.Body.Close()
	reply = must(io.ReadAll(response.Body))
	if !slices.Contains(allowed, response.StatusCode) {
		panic(fmt.Sprintf("%s %s: %s: %s", method, path, response.Status, reply))
	}
	return response.StatusCode, reply
}

func pathOf(key string) string { return "/cache/" + url.PathEscape(keyPrefix+key) }

// Get implements cachetest.Cache.
func (c RESTClient) Get(key string) (string, bool) {
	status, reply := c.call(http.MethodGet, pathOf(key), nil, http.StatusOK, http.StatusNotFound)
	var e restEntry
	if err := json.Unmarshal(reply, &e); err != nil || status == http.StatusOK && e.Key != keyPrefix+key {
		panic(fmt.Sprintf("GET %s: %s", pathOf(key), reply))
	}
	return e.Value, status == http.StatusOK
}

// Set implements cachetest.Cache.
func (c RESTClient) Set(key, value string) { c.SetWithTTL(key, value, 0) }

// SetWithTTL implements cachetest.Expirer.
func (c RESTClient) SetWithTTL(key, value string, ttl time.Duration) {
	c.call(http.MethodPost, "/cache", must(json.Marshal(restEntry{keyPrefix + key, value, ttl.Seconds()})), http.StatusCreated)
}

// Delete implements cachetest.Cache.
func (c RESTClient) Delete(key string) {
	c.call(http.MethodDelete, pathOf(key), nil, http.StatusNoContent)
}

// Len implements cachetest.Counter.
func (c RESTClient) Len() int {
	_, reply := c.call(http.MethodGet, "/stats", nil, http.StatusOK)
	var stats struct{ Entries int }
	return must(&stats, json.Unmarshal(reply, &stats)).Entries
}

// Close stops the janitor of this case's cache.
func (c RESTClient) Close() { c.handler.Close() }
