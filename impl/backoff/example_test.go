package backoff_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/stormproof/stormproof/impl/backoff"
)

func ExampleNew() {
	delays, err := backoff.New(backoff.Policy{Rule: backoff.Exponential, Base: time.Second, Cap: 5 * time.Second})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(delays.Next(), delays.Next(), delays.Next(), delays.Next())
	// Output: 1s 2s 4s 5s
}

func ExampleRetry() {
	replies := []error{
		errors.New("503 Service Unavailable"),
		backoff.RetryAfter(errors.New("429 Too Many Requests"), 10*time.Millisecond),
		backoff.Permanent(errors.New("404 Not Found")),
	}
	calls := 0
	err := backoff.Retry(context.Background(), backoff.RetryOptions{}, func(context.Context) error {
		calls++
		return replies[calls-1]
	})
	fmt.Println(calls, "calls:", err)
	// Output: 3 calls: 404 Not Found
}
