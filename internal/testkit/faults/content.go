package faults

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/stormproof/stormproof/internal/testkit/subjects"
	"github.com/stormproof/stormproof/oracle"
	"github.com/stormproof/stormproof/props/buckettest"
	"github.com/stormproof/stormproof/props/cachetest"
	"github.com/stormproof/stormproof/props/idtest"
	"github.com/stormproof/stormproof/props/stormtest"
	"github.com/stormproof/stormproof/props/txtest"
)

// ContentCatalogue lists the faults that depend on what is in a key, a value, a number or the state. No
// generator can know of them, so they are kept apart from the [Catalogue], which the core must find.
//
// Each is a wrapper round a correct design. Some compare byte by byte, as a parser does, and so leave a trail of
// coverage. Those whose names end in "at-once" compare whole strings or numbers, and leave none.
func ContentCatalogue() []Subject {
	ownOracle := slices.Concat(
		design(against("cost-cache", oracle.NewCostCache), "content", newContentCostCache, contentCostCacheFaults, nil),
		design(against("queue", oracle.NewQueue(modelTime, 0)), "content", newContentQueue, contentQueueFaults, nil),
	)
	for i := range ownOracle {
		ownOracle[i].OwnOracle = true
	}
	return slices.Concat(
		design(cachetest.Suite, "content", newContentCache, contentCacheFaults, nil),
		design(txtest.Suite, "content", newContentStore, contentStoreFaults, nil),
		design(buckettest.Suite, "content", newContentBucket, contentBucketFaults, nil),
		design(idtest.Suite, "content", newContentIDs, contentIDFaults, nil),
		design(stormtest.Suite, "content", newContentStorm, contentStormFaults, nil),
		ownOracle,
	)
}

// begins makes three comparisons, each a branch of its own.
func begins(s string, first, second, third byte) bool {
	return len(s) >= 3 && s[0] == first && s[1] == second && s[2] == third
}

var (
	lostEntry  = []string{"retains", "lru-order", "expiry"}
	wrongValue = []string{"last-write"}

	contentCacheFaults = []Fault{
		{"temporary-keys", "it does not store a key that begins with tmp", lostEntry},
		{"marker-in-value", "it takes a value that begins with z1: for one that it has packed", wrongValue},
		{"nil-value", "the value nil reads as a miss", lostEntry},
		{"nil-value-at-once", "the same, by one comparison of strings", lostEntry},
		{"pattern-in-delete", "it takes a key that ends in :* for a pattern, which matches nothing", []string{"last-write", "capacity"}},
		{"escape-in-key", "a get decodes %2 and a further digit in its key, and a set does not", lostEntry},
		{"version-in-value", "it takes a value that begins with v1 for older than one that begins with v2, and keeps that", wrongValue},
		{"reserved-prefix-at-once", "it does not store a key that begins with internal/", lostEntry},
		{"lock-file-at-once", "it does not delete a key that ends in .lock", []string{"last-write", "capacity"}},
		{"cleaned-path-at-once", "a get takes /./ out of the middle of its key, and a set does not", lostEntry},
		{"reserved-name-at-once", "it does not store the keys that are in a map of reserved names", lostEntry},
		{"command-at-once", "it takes the value reload for a command, if the key is config", slices.Concat(lostEntry, wrongValue)},
		{"long-sequence", "it drops the set that follows twelve particular calls", slices.Concat(lostEntry, wrongValue)},
	}
)

type contentCache struct {
	cachetest.Cache
	fault string
	stage atomic.Int64 // of long-sequence
}

func newContentCache(fault string) func(int) cachetest.Cache {
	return func(capacity int) cachetest.Cache { return &contentCache{Cache: Cache(None)(capacity), fault: fault} }
}

func (c *contentCache) Get(key string) (string, bool) {
	if i := strings.IndexByte(key, '%'); c.fault == "escape-in-key" && i >= 0 && i+2 < len(key) && key[i+1] == '2' && '0' <= key[i+2] && key[i+2] <= '9' {
		key = key[:i] + string(rune(' '+key[i+2]-'0')) + key[i+3:]
	}
	if c.fault == "cleaned-path-at-once" && !strings.HasPrefix(key, "/") && !strings.HasSuffix(key, "/") {
		key = strings.ReplaceAll(key, "/./", "/")
	}
	c.follow('g')
	value, hit := c.Cache.Get(key)
	if c.fault == "nil-value" && len(value) == 3 && begins(value, 'n', 'i', 'l') || c.fault == "nil-value-at-once" && value == "nil" {
		return "", false
	}
	return value, hit
}

var reservedNames = map[string]bool{"__proto__": true, "constructor": true}

func (c *contentCache) Set(key, value string) {
	switch {
	case c.follow('s'), c.fault == "temporary-keys" && begins(key, 't', 'm', 'p'):
		return
	case c.fault == "reserved-prefix-at-once" && strings.HasPrefix(key, "internal/"),
		c.fault == "reserved-name-at-once" && reservedNames[key],
		c.fault == "command-at-once" && key == "config" && value == "reload":
		return
	case c.fault == "marker-in-value" && begins(value, 'z', '1', ':'):
		value = value[3:]
	case c.fault == "version-in-value" && len(value) >= 2 && value[0] == 'v' && value[1] == '1':
		if old, _ := c.Cache.Get(key); len(old) >= 2 && old[0] == 'v' && old[1] == '2' {
			return
		}
	}
	c.Cache.Set(key, value)
}

func (c *contentCache) Delete(key string) {
	c.follow('d')
	if c.fault == "lock-file-at-once" && strings.HasSuffix(key, ".lock") {
		return
	}
	if n := len(key); c.fault != "pattern-in-delete" || n < 2 || key[n-1] != '*' || key[n-2] != ':' {
		c.Cache.Delete(key)
	}
}

// follow is a state machine with a branch for each state. It is told the first letter of each call, and reports
// whether that is the one to drop.
func (c *contentCache) follow(call byte) (drop bool) {
	if c.fault != "long-sequence" {
		return false
	}
	switch stage := c.stage.Load(); {
	case stage == 0 && call == 'd', stage == 1 && call == 's', stage == 2 && call == 'd', stage == 3 && call == 'd',
		stage == 4 && call == 'g', stage == 5 && call == 'd', stage == 6 && call == 's', stage == 7 && call == 's',
		stage == 8 && call == 'd', stage == 9 && call == 'g', stage == 10 && call == 'd', stage == 11 && call == 'd':
		c.stage.Store(stage + 1)
	default:
		c.stage.Store(0)
		return stage == 12 && call == 's'
	}
	return false
}

var contentStoreFaults = []Fault{
	{"hidden-prefix", "a scan leaves out the keys that begin with __/, as if they were the store's own", []string{"commit", "own-writes"}},
	{"system-table-at-once", "a get does not find a key that begins with sys.", []string{"commit", "own-writes"}},
	{"sentinel-value-at-once", "the value 999 stands for a deleted key", []string{"commit", "own-writes"}},
}

type contentStore struct {
	txtest.Store
	fault string
}

type contentTx struct {
	txtest.Tx
	fault string
}

func newContentStore(fault string) func() txtest.Store {
	return func() txtest.Store { return contentStore{Store(None)(), fault} }
}

func (s contentStore) Begin() txtest.Tx { return contentTx{s.Store.Begin(), s.fault} }

func (t contentTx) Get(key string) (int, bool, error) {
	value, found, err := t.Tx.Get(key)
	found = found && (t.fault != "system-table-at-once" || !strings.HasPrefix(key, "sys."))
	return value, found && (t.fault != "sentinel-value-at-once" || value != 999), err
}

func (t contentTx) Scan(from, to string) (map[string]int, error) {
	items, err := t.Tx.(txtest.Scanner).Scan(from, to)
	maps.DeleteFunc(items, func(key string, _ int) bool { return t.fault == "hidden-prefix" && begins(key, '_', '_', '/') })
	return items, err
}

var contentBucketFaults = []Fault{
	{"magic-size", "it refuses a request whose two low bytes are 0xCAFE", []string{"never-late"}},
	{"packet-size-at-once", "it refuses a request for exactly 1,460 tokens", []string{"never-late"}},
}

type contentBucket struct {
	buckettest.Bucket
	fault string
}

func newContentBucket(fault string) func(buckettest.Config) buckettest.Bucket {
	return func(c buckettest.Config) buckettest.Bucket { return contentBucket{Bucket(None)(c), fault} }
}

func (b contentBucket) TryTake(n int64) bool {
	if b.fault == "magic-size" && byte(n) == 0xFE && byte(n>>8) == 0xCA || b.fault == "packet-size-at-once" && n == 1460 {
		return false
	}
	return b.Bucket.TryTake(n)
}

var contentIDFaults = []Fault{
	{"tagged-id", "it strips the tag 0x1D5A from the high half of an id, and releases what is left", []string{"release"}},
	{"no-id-at-once", "it takes -99,999 for no id, and accepts its release", []string{"release"}},
}

type contentIDs struct {
	idtest.Allocator
	fault string
}

func newContentIDs(fault string) func(int) idtest.Allocator {
	return func(size int) idtest.Allocator { return contentIDs{IDs(None)(size), fault} }
}

func (a contentIDs) Release(id int) error {
	if a.fault == "tagged-id" && byte(id>>24) == 0x1D && byte(id>>16) == 0x5A {
		id = int(byte(id))
	}
	if a.fault == "no-id-at-once" && id == -99_999 {
		return nil
	}
	return a.Allocator.Release(id)
}

var contentStormFaults = []Fault{{"reserved-seed", "a seed that ends in 0x5EED42 makes it count one request more", []string{"requests"}}}

func newContentStorm(fault string) func(stormtest.Scenario) stormtest.Outcome {
	return func(s stormtest.Scenario) stormtest.Outcome {
		outcome := Storm(None)(s)
		if fault == "reserved-seed" && byte(s.Seed) == 0x42 && byte(s.Seed>>8) == 0xED && byte(s.Seed>>16) == 0x5E {
			outcome.Requests++
		}
		return outcome
	}
}

var contentCostCacheFaults = []Fault{
	{"namespace-in-key", "a set strips id: from the start of its key, and a get does not", wrongResults},
	{"any-case-at-once", "it does not store the value null, in either case", wrongResults},
}

type contentCostCache struct {
	oracle.CostCache
	fault string
}

func newContentCostCache(fault string) func(int) oracle.CostCache {
	return func(size int) oracle.CostCache { return contentCostCache{newCostCache(None)(size), fault} }
}

func (c contentCostCache) Set(key, value string, cost int) {
	if c.fault == "namespace-in-key" && begins(key, 'i', 'd', ':') {
		key = key[3:]
	}
	if c.fault != "any-case-at-once" || !strings.EqualFold(value, "null") {
		c.CostCache.Set(key, value, cost)
	}
}

var contentQueueFaults = []Fault{
	{"control-message", "it takes a message that begins with +OK for a reply, and drops it", wrongEither},
	{"heartbeat-at-once", "it drops any message that has PING in it", wrongEither},
}

type contentQueue struct {
	oracle.Queue
	fault string
}

func newContentQueue(fault string) func(int) oracle.Queue {
	return func(size int) oracle.Queue { return contentQueue{subjects.Queue(modelTime, 0)(size), fault} }
}

func (q contentQueue) Send(ctx context.Context, body string) error {
	if q.fault == "control-message" && begins(body, '+', 'O', 'K') || q.fault == "heartbeat-at-once" && strings.Contains(body, "PING") {
		return nil
	}
	return q.Queue.Send(ctx, body)
}
