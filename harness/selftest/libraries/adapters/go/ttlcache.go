package main

import (
	"context"
	"time"

	"cachetest"

	"github.com/ReneKroon/ttlcache"
)

// ttlCache has nothing to build Add or DeleteIf from.
type ttlCache struct{ cache *ttlcache.Cache }

func openTTLCache(context.Context, cachetest.Space) (*ttlCache, error) {
	cache := ttlcache.NewCache()
	cache.SkipTTLExtensionOnHit(true)
	return &ttlCache{cache}, nil
}

func (s *ttlCache) Get(_ context.Context, key []byte, _ time.Time) ([]byte, bool, error) {
	value, err := s.cache.Get(string(key))
	if err == ttlcache.ErrNotFound {
		return nil, false, nil
	} else if err != nil {
		return nil, false, err
	}
	return []byte(value.(string)), true, nil
}

func (s *ttlCache) Set(_ context.Context, key, value []byte, expires time.Time) error {
	return s.cache.SetWithTTL(string(key), string(value), lifetime(expires))
}

func (s *ttlCache) Delete(_ context.Context, key []byte) error {
	if err := s.cache.Remove(string(key)); err != ttlcache.ErrNotFound {
		return err
	}
	return nil
}

func (s *ttlCache) Clear(context.Context) error { return s.cache.Purge() }

func (s *ttlCache) Close() error { return s.cache.Close() }
