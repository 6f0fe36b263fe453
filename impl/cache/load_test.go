package cache_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stormproof/stormproof/impl/backoff"
	"github.com/stormproof/stormproof/impl/cache"
)

// Three callers arrive a second apart. A load takes ten seconds, and returns its own number.
func TestConcurrentLoads(t *testing.T) {
	type store = *cache.Cache[string, int]
	for name, test := range map[string]struct {
		firstLoad func() error
		givesUp   int         // this caller, counted from 1, after five seconds
		meanwhile func(store) // between the second caller and the third
		want      []string    // for each caller, then what the cache holds
	}{
		"share one load":         {want: []string{"1", "1", "1", "1"}},
		"share its error":        {firstLoad: func() error { return io.EOF }, want: []string{"EOF", "EOF", "EOF", "0"}},
		"outlive its panic":      {firstLoad: func() error { panic("boom") }, want: []string{"boom", "2", "2", "2"}},
		"outlive its caller":     {givesUp: 1, want: []string{"timeout", "2", "2", "2"}},
		"leave without harm":     {givesUp: 2, want: []string{"1", "timeout", "1", "1"}},
		"lose to a set":          {meanwhile: func(c store) { c.Set("k", 99) }, want: []string{"1", "1", "99", "99"}},
		"load anew once cleared": {meanwhile: store.Clear, want: []string{"1", "1", "2", "2"}},
		"load anew once deleted": {meanwhile: func(c store) { c.Delete("k") }, want: []string{"1", "1", "2", "2"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c, got := newCache[string, int](t, 5), make([]string, 3)
				loader := func(ctx context.Context, _ string) (int, error) {
					number := int(c.Stats().Loads)
					select {
					case <-ctx.Done():
						return 0, errors.New("timeout")
					case <-time.After(10 * time.Second):
					}
					if number == 1 && test.firstLoad != nil {
						return 0, test.firstLoad()
					}
					return number, nil
				}
				var callers sync.WaitGroup
				for i := range got {
					if i == 2 && test.meanwhile != nil {
						test.meanwhile(c)
					}
					ctx, cancel := context.WithCancel(t.Context())
					defer cancel()
					if i+1 == test.givesUp {
						time.AfterFunc(5*time.Second, cancel)
					}
					callers.Go(func() { got[i] = describe(func() (int, error) { return c.GetOrLoad(ctx, "k", loader) }) })
					time.Sleep(time.Second)
				}
				callers.Wait()
				held, _ := c.Peek("k")
				got = append(got, fmt.Sprint(held))
				if !slices.Equal(got, test.want) {
					t.Errorf("got %v, want %v", got, test.want)
				}
			})
		})
	}
}

// Retry gives up as soon as its next delay would pass the deadline, and so before its context has ended.
func TestWaiterOutlivesARetryingLoadersDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, began := newCache[string, int](t, 1), time.Now()
		loader := func(ctx context.Context, _ string) (int, error) {
			return 7, backoff.Retry(ctx, backoff.RetryOptions{Policy: backoff.Policy{Rule: backoff.Constant, Base: time.Second, Cap: time.Second}}, func(context.Context) error {
				if time.Since(began) < 3*time.Second {
					return io.EOF
				}
				return nil
			})
		}
		hurried, cancel := context.WithTimeout(t.Context(), 1500*time.Millisecond)
		defer cancel()
		go func() {
			if _, err := c.GetOrLoad(hurried, "k", loader); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("the first caller got %v", err)
			}
		}()
		synctest.Wait()
		if got, err := c.GetOrLoad(t.Context(), "k", loader); got != 7 || err != nil {
			t.Errorf("the waiter got %d, %v", got, err)
		}
	})
}

func TestLoadThatHasExpiredEvictsNothing(t *testing.T) {
	c := newCache[string, int](t, 1)
	c.Set("old", 1)
	loaded, err := c.GetOrLoadWithTTL(t.Context(), "new", 0, func(context.Context, string) (int, error) { return 2, nil })
	if _, kept := c.Peek("old"); loaded != 2 || err != nil || !kept {
		t.Errorf("got %d, %v; the old entry was kept: %t", loaded, err, kept)
	}
}

func describe(call func() (int, error)) (text string) {
	defer func() {
		if value := recover(); value != nil {
			text = fmt.Sprint(value)
		}
	}()
	switch value, err := call(); {
	case errors.Is(err, context.Canceled):
		return "timeout"
	case err != nil:
		return err.Error()
	default:
		return fmt.Sprint(value)
	}
}
