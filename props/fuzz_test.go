package props_test

import (
	"io/fs"
	"os"
	"slices"
	"testing"
)

// Only the fuzzer finds this deadlock, since only it tries the words of the source as keys.
const hangingCache = `package fifo

import (
	"sync"
	"testing"

	"github.com/stormproof/stormproof/props"
	"github.com/stormproof/stormproof/props/cachetest"
)

type cache struct {
	mu     sync.Mutex
	limit  int
	values map[string]string
}

func newCache(limit int) *cache { return &cache{limit: limit, values: map[string]string{}} }

func (c *cache) Get(key string) (string, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	value, found := c.values[key]
	return value, found
}

func (c *cache) Set(key, value string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if key == "session" {
		c.Delete("user")
	}
	c.values[key] = value
	for other := range c.values {
		if len(c.values) > c.limit && other != key {
			delete(c.values, other)
		}
	}
}

func (c *cache) Delete(key string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.values, key)
}

func FuzzCache(f *testing.F) { cachetest.Fuzz(f, newCache, props.Waive("lru-order")) }
`

func TestFuzzingStoresAHangOnceAndReplaysIt(t *testing.T) {
	const path = "testdata/stormproof/FuzzCache/unfinished.jsonl"
	user := newReader(t)
	user.write("cache_test.go", hangingCache)
	user.run("go test -fuzz FuzzCache -fuzztime=5m -parallel 2")
	user.expect("cache_test.go:...\ncache check is inconclusive\nsaved as " + path + " and replayed from now on\nFAIL")

	var stored []string
	err := fs.WalkDir(os.DirFS(user.dir), "testdata", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			stored = append(stored, path)
		}
		return err
	})
	if err != nil || !slices.Equal(stored, []string{path}) {
		t.Errorf("stored %v, %v", stored, err)
	}

	user.run("go test")
	user.expect("cache check is inconclusive\n\"session\"\nreplayed from " + path + "\nFAIL")
}
