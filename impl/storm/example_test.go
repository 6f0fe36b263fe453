package storm_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stormproof/stormproof/impl/storm"
)

func Example() {
	s, err := storm.Parse("5 20 10 2 2 50 full 7 1 8")
	if err != nil {
		log.Fatal(err)
	}
	r, err := storm.Run(context.Background(), s)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d clients served by tick %d, with %d requests\n", r.Served, r.LastTick, r.Requests)
	// Output: 5 clients served by tick 8, with 19 requests
}
