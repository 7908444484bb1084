// A store with a sweeper, and with the race or the lawful habit that its argument names.
package main

import (
	"bytes"
	"cachetest"
	"context"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

var variant = os.Args[1]

type row struct {
	value   []byte
	expires time.Time
}

type spinLock struct{ taken int32 }

func (l *spinLock) Lock() {
	for !atomic.CompareAndSwapInt32(&l.taken, 0, 1) {
		runtime.Gosched()
	}
}

func (l *spinLock) Unlock() { atomic.StoreInt32(&l.taken, 0) }

type channelLock chan struct{}

func (l channelLock) Lock()   { l <- struct{}{} }
func (l channelLock) Unlock() { <-l }

type store struct {
	lock   sync.Locker
	rows   map[string]*row
	latest time.Time
	closed chan struct{}
}

func open(context.Context, cachetest.Space) (*store, error) {
	s := &store{lock: new(sync.Mutex), rows: map[string]*row{}, closed: make(chan struct{})}
	switch variant {
	case "lawful-spinning":
		s.lock = new(spinLock)
	case "lawful-queueing":
		s.lock = make(channelLock, 1)
	case "left-timer":
		time.AfterFunc(time.Hour, s.sweep)
	}
	go func() {
		for {
			select {
			case <-time.After(5 * time.Millisecond):
				s.sweep()
			case <-s.closed:
				return
			}
		}
	}()
	return s, nil
}

func (s *store) Close() {
	if variant != "left-running" {
		close(s.closed)
	}
}

func (s *store) look(key []byte, now time.Time) *row {
	s.lock.Lock()
	defer s.lock.Unlock()
	if now.After(s.latest) {
		s.latest = now
	}
	return s.rows[string(key)]
}

// swap changes the row only if it is still the one that was seen, unless it is careless.
func (s *store) swap(key []byte, seen, next *row, careless bool) bool {
	s.lock.Lock()
	defer s.lock.Unlock()
	if !careless && s.rows[string(key)] != seen {
		return false
	}
	if s.rows[string(key)] = next; next == nil {
		delete(s.rows, string(key))
	}
	return true
}

func (s *store) sweep() {
	expired := map[string]*row{}
	s.lock.Lock()
	now := s.latest
	if variant == "wall-sweeper" {
		now = time.Now()
	}
	for key, found := range s.rows {
		if !now.Before(found.expires) {
			expired[key] = found
		}
	}
	s.lock.Unlock()
	for key, found := range expired {
		s.swap([]byte(key), found, nil, variant == "sweeper" || variant == "wall-sweeper")
	}
}

func (s *store) Get(_ context.Context, key []byte, now time.Time) ([]byte, bool, error) {
	found := s.look(key, now)
	if variant == "unlocked-read" {
		found = s.rows[string(key)]
	}
	if found == nil {
		return nil, false, nil
	}
	if now.Before(found.expires) {
		return found.value, true, nil
	}
	if variant == "get-clears-later" {
		go s.swap(append([]byte{}, key...), found, nil, true)
	} else {
		s.swap(key, found, nil, variant == "get-clears")
	}
	return nil, false, nil
}

func (s *store) Set(_ context.Context, key, value []byte, expires time.Time) error {
	s.swap(key, nil, &row{append([]byte{}, value...), expires}, true)
	return nil
}

func (s *store) Add(_ context.Context, key, value []byte, expires, now time.Time) (bool, error) {
	for {
		found := s.look(key, now)
		if found != nil && now.Before(found.expires) {
			return false, nil
		}
		careless := found == nil && variant == "add" || found != nil && variant == "takeover"
		if s.swap(key, found, &row{append([]byte{}, value...), expires}, careless) {
			return true, nil
		}
	}
}

func (s *store) Delete(_ context.Context, key []byte) error {
	s.swap(key, nil, nil, true)
	return nil
}

func (s *store) DeleteIf(_ context.Context, key, value []byte) (bool, error) {
	for {
		found := s.look(key, time.Time{})
		if found == nil || !bytes.Equal(found.value, value) {
			return false, nil
		}
		if s.swap(key, found, nil, variant == "delete-if") {
			return true, nil
		}
	}
}

func main() {
	cachetest.Serve(open, cachetest.Options{})
}
