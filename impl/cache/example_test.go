package cache_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/stormproof/stormproof/impl/cache"
)

func Example() {
	c, err := cache.New[string, int](cache.Options{Capacity: 2})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	c.OnEvict(func(key string, _ int, cause cache.Cause) { fmt.Println(key, "was", cause) })

	c.Set("a", 1)
	c.SetWithTTL("b", 2, time.Minute)
	fmt.Println(c.Get("a"))
	fmt.Println(c.GetOrLoad(context.Background(), "three", func(_ context.Context, key string) (int, error) {
		return len(key), nil
	}))
	// Output:
	// 1 true
	// b was evicted
	// 5 <nil>
}
