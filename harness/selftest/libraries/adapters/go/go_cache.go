package main

import (
	"context"
	"time"

	"cachetest"

	"github.com/patrickmn/go-cache"
)

// goCache has nothing to build DeleteIf from.
type goCache struct{ cache *cache.Cache }

// The janitor is off, since only the collector can stop it. Prune does its work.
func openGoCache(context.Context, cachetest.Space) (*goCache, error) {
	return &goCache{cache.New(cache.NoExpiration, 0)}, nil
}

func (s *goCache) Get(_ context.Context, key []byte, _ time.Time) ([]byte, bool, error) {
	if value, found := s.cache.Get(string(key)); found {
		return []byte(value.(string)), true, nil
	}
	return nil, false, nil
}

func (s *goCache) Set(_ context.Context, key, value []byte, expires time.Time) error {
	s.cache.Set(string(key), string(value), lifetime(expires))
	return nil
}

func (s *goCache) Add(_ context.Context, key, value []byte, expires, _ time.Time) (bool, error) {
	return s.cache.Add(string(key), string(value), lifetime(expires)) == nil, nil
}

func (s *goCache) Delete(_ context.Context, key []byte) error {
	s.cache.Delete(string(key))
	return nil
}

func (s *goCache) Clear(context.Context) error {
	s.cache.Flush()
	return nil
}

func (s *goCache) Prune(context.Context, time.Time) error {
	s.cache.DeleteExpired()
	return nil
}
