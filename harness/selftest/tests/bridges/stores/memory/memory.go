// A noisy store that is lawful but for the flaw that its argument names.
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"cachetest"
)

var flaw = os.Args[1]

// Store is the kind of interface that a framework declares, knowing nothing of the bridge.
type Store interface {
	Cache
	Add(ctx context.Context, key, value []byte, expires, now time.Time) (bool, error)
	DeleteIf(ctx context.Context, key, value []byte) (bool, error)
	Prune(ctx context.Context, now time.Time) error
}

type Cache interface {
	Get(ctx context.Context, key []byte, now time.Time) ([]byte, bool, error)
	Set(ctx context.Context, key, value []byte, expires time.Time) error
	Delete(ctx context.Context, key []byte) error
}

type row struct {
	value   []byte
	expires time.Time
}

type table struct {
	sync.Mutex
	rows map[string]row
}

func (t *table) Get(ctx context.Context, key []byte, now time.Time) ([]byte, bool, error) {
	if flaw == "crashes" {
		panic("lost my marbles")
	}
	t.Lock()
	defer t.Unlock()
	found := t.rows[string(key)]
	return found.value, now.Before(found.expires), nil
}

func (t *table) put(key, value []byte, expires time.Time) {
	if flaw == "reuses-slice" {
		value = append(t.rows[string(key)].value[:0], value...)
	} else if flaw != "keeps-buffer" {
		value = append([]byte(nil), value...)
	}
	t.rows[string(key)] = row{value, expires}
}

func (t *table) Set(ctx context.Context, key, value []byte, expires time.Time) error {
	if deadline, _ := ctx.Deadline(); flaw == "fails" {
		return fmt.Errorf("disk on fire, with %v to go", time.Until(deadline).Round(time.Minute))
	} else if flaw == "full" {
		return fmt.Errorf("set: %w", cachetest.ErrFull)
	}
	t.Lock()
	defer t.Unlock()
	t.put(key, value, expires)
	return nil
}

func (t *table) Add(ctx context.Context, key, value []byte, expires, now time.Time) (bool, error) {
	t.Lock()
	defer t.Unlock()
	if now.Before(t.rows[string(key)].expires) {
		return false, nil
	}
	if flaw == "races" {
		t.Unlock()
		t.Lock()
	}
	t.put(key, value, expires)
	return true, nil
}

func (t *table) Delete(ctx context.Context, key []byte) error {
	t.Lock()
	defer t.Unlock()
	delete(t.rows, string(key))
	return nil
}

func (t *table) DeleteIf(ctx context.Context, key, value []byte) (bool, error) {
	t.Lock()
	defer t.Unlock()
	found, ok := t.rows[string(key)]
	ok = ok && (bytes.Equal(found.value, value) || flaw == "any-owner")
	if ok {
		delete(t.rows, string(key))
	}
	return ok, nil
}

func (t *table) Prune(ctx context.Context, now time.Time) error {
	t.Lock()
	defer t.Unlock()
	for key, found := range t.rows {
		if !now.Before(found.expires) {
			delete(t.rows, key)
		}
	}
	return nil
}

func (t *table) Close() error {
	fmt.Println("closing")
	return nil
}

type Lock interface {
	Add(ctx context.Context, key, value []byte, expires, now time.Time) (bool, error)
	DeleteIf(ctx context.Context, key, value []byte) (bool, error)
	Extend(ctx context.Context, key, value []byte, expires, now time.Time) (bool, error)
}

type echo struct{ Store }

func (echo) Extend(ctx context.Context, key, value []byte, expires, now time.Time) (bool, error) {
	return false, fmt.Errorf("extend %s %s %d %d", key, value, expires.UnixMilli(), now.UnixMilli())
}

func (echo) Touch(ctx context.Context, key []byte, expires, now time.Time) (bool, error) {
	return expires.IsZero(), nil
}

func (echo) Increment(ctx context.Context, key []byte, by int64, expires, now time.Time) (int64, error) {
	return by + expires.Sub(now).Milliseconds(), nil
}

func (echo) Clear(ctx context.Context) error {
	return errors.New("clear")
}

func open(ctx context.Context, space cachetest.Space) (Store, error) {
	fmt.Println("opening", space.Name)
	if space.Target != "" {
		return nil, errors.New("no route to " + space.Target)
	}
	return &table{rows: map[string]row{}}, nil
}

// serveAs lets the bridge see only the methods of S.
func serveAs[S any](options cachetest.Options) {
	cachetest.Serve(func(ctx context.Context, space cachetest.Space) (S, error) {
		store, err := open(ctx, space)
		return any(echo{store}).(S), err
	}, options)
}

func main() {
	fmt.Println("starting")
	options := cachetest.Options{Name: "noisy", Traits: cachetest.Traits{MaxValueSize: 70000}}
	options.Drop = func(ctx context.Context, space cachetest.Space) error {
		fmt.Println("dropping", filepath.Join(space.Dir, space.Name))
		return nil
	}
	switch flaw {
	case "partial":
		serveAs[Cache](options)
	case "lock":
		serveAs[Lock](options)
	case "echo":
		options.Traits = cachetest.Traits{Synced: true, Forever: true, TextKeys: true}
		serveAs[echo](options)
	default:
		cachetest.Serve(open, options)
	}
}
