package rest_test

import (
	"fmt"
	"log"
	"net/http/httptest"
	"strings"

	"github.com/stormproof/stormproof/impl/cache/rest"
)

func Example() {
	handler, err := rest.New(rest.Options{Capacity: 1000})
	if err != nil {
		log.Fatal(err)
	}
	defer handler.Close()

	body := strings.NewReader(`{"key": "user/7", "value": {"admin": true}, "ttl_seconds": 60}`)
	handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest("POST", "/cache", body))
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, httptest.NewRequest("GET", "/cache/user%2F7", nil))
	fmt.Println(reply.Code, reply.Body)
	// Output: 200 {"key":"user/7","value":{"admin": true}}
}
