//go:build ignore

// ttlcache: a row that replaces an expired one is removed in its place.
package main

import (
	"time"

	"github.com/ReneKroon/ttlcache"
)

func main() {
	cache := ttlcache.NewCache()
	// The second call has to come before the sweeper wakes, as it nearly always does.
	for try := 0; try < 100; try++ {
		cache.SetWithTTL("k", "old", time.Nanosecond)
		cache.SetWithTTL("k", "new", time.Hour)
		time.Sleep(20 * time.Millisecond)
		if _, err := cache.Get("k"); err == ttlcache.ErrNotFound { // expected "new"
			return
		}
	}
	panic("not shown")
}
