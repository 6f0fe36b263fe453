package txkv_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stormproof/stormproof/impl/txkv"
)

func Example() {
	db := txkv.New[int]()
	for _, page := range []string{"visits/home", "visits/about", "visits/home"} {
		if err := db.Update(context.Background(), txkv.Serializable, func(tx *txkv.Tx[int]) error {
			visits, _, err := tx.Get(page)
			if err != nil {
				return err
			}
			return tx.Put(page, visits+1)
		}); err != nil {
			log.Fatal(err)
		}
	}

	tx := db.Begin(txkv.ReadCommitted)
	defer tx.Rollback()
	fmt.Println(tx.Scan("visits/", "visits0"))
	// Output: [{visits/about 1} {visits/home 2}] <nil>
}
