// A store that keeps every promise: a map behind one mutex. Replace its insides with yours.
package main

import (
	"bytes"
	"context"
	"sync"
	"time"

	"example.com/@NAME@/cachetest"
)

type row struct {
	value   []byte
	expires time.Time
}

type Store struct {
	lock sync.Mutex
	rows map[string]row
}

// Open is given the space, which a store on a disk or a server keeps apart from all others.
func Open(ctx context.Context, space cachetest.Space) (*Store, error) {
	return &Store{rows: map[string]row{}}, nil
}

func (s *Store) Get(ctx context.Context, key []byte, now time.Time) ([]byte, bool, error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if found := s.rows[string(key)]; now.Before(found.expires) {
		return clone(found.value), true, nil
	}
	return nil, false, nil
}

func (s *Store) Set(ctx context.Context, key, value []byte, expires time.Time) error {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.rows[string(key)] = row{clone(value), expires}
	return nil
}

// Add checks and writes in one step, or two callers could both take the lock.
func (s *Store) Add(ctx context.Context, key, value []byte, expires, now time.Time) (bool, error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if now.Before(s.rows[string(key)].expires) {
		return false, nil
	}
	s.rows[string(key)] = row{clone(value), expires}
	return true, nil
}

func (s *Store) Delete(ctx context.Context, key []byte) error {
	s.lock.Lock()
	defer s.lock.Unlock()
	delete(s.rows, string(key))
	return nil
}

func (s *Store) DeleteIf(ctx context.Context, key, value []byte) (bool, error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if found, ok := s.rows[string(key)]; !ok || !bytes.Equal(found.value, value) {
		return false, nil
	}
	delete(s.rows, string(key))
	return true, nil
}

// Values are only lent, so the store keeps copies.
func clone(value []byte) []byte {
	return append([]byte(nil), value...)
}

func main() {
	// Fill in the traits when there is more to claim, such as Shared or Durable.
	cachetest.Serve(Open, cachetest.Options{Name: "@NAME@", Traits: cachetest.Traits{}})
}
