package main

import (
	"context"
	"time"

	"cachetest"

	"github.com/karlseguin/ccache"
)

// cCache has nothing to build Add or DeleteIf from, and says that its Clear is not for threads.
type cCache struct{ cache *ccache.Cache }

func openCCache(context.Context, cachetest.Space) (*cCache, error) {
	return &cCache{ccache.New(ccache.Configure())}, nil
}

// Get asks whether the item has expired, as ccache tells its callers to.
func (s *cCache) Get(_ context.Context, key []byte, _ time.Time) ([]byte, bool, error) {
	if item := s.cache.Get(string(key)); item != nil && !item.Expired() {
		return []byte(item.Value().(string)), true, nil
	}
	return nil, false, nil
}

func (s *cCache) Set(_ context.Context, key, value []byte, expires time.Time) error {
	s.cache.Set(string(key), string(value), time.Until(expires))
	return nil
}

func (s *cCache) Delete(_ context.Context, key []byte) error {
	s.cache.Delete(string(key))
	return nil
}

func (s *cCache) Close() error {
	s.cache.Stop()
	return nil
}
