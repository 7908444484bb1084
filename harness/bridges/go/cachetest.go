// Package cachetest lets `cachetest run --exec` test a store written in Go.
//
// A store is any value with these methods. Those after DeleteIf are optional, and a lock may have
// only Add, DeleteIf and Extend:
//
//	Get(ctx context.Context, key []byte, now time.Time) ([]byte, bool, error)
//	Set(ctx context.Context, key, value []byte, expires time.Time) error
//	Add(ctx context.Context, key, value []byte, expires, now time.Time) (bool, error)
//	Delete(ctx context.Context, key []byte) error
//	DeleteIf(ctx context.Context, key, value []byte) (bool, error)
//	Extend(ctx context.Context, key, value []byte, expires, now time.Time) (bool, error)
//	Touch(ctx context.Context, key []byte, expires, now time.Time) (bool, error)
//	Increment(ctx context.Context, key []byte, by int64, expires, now time.Time) (int64, error)
//	Clear(ctx context.Context) error
//	Prune(ctx context.Context, now time.Time) error
//	Close() error
//
// Keys and values are lent for the length of a call, and overwritten after it.
// A slice that Get returns must never change.
// Importing the package sends standard output to standard error.
//
// Build the program with the one in the folder build, and the kit can pause it at any statement:
//
//	go run ./cachetest/build -o store
package cachetest

import (
	"bufio"
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// ErrFull is what Set, Add and Increment return, or wrap, when there is no room for another key.
var ErrFull = errors.New("the store is full")

// Space says which data to open.
type Space struct {
	Name   string `json:"space"`  // a space not used before is empty
	Dir    string `json:"dir"`    // a folder for its files, the same at each open
	Target string `json:"target"` // the text of --target
}

// Traits are what a store claims. Each claim is checked.
type Traits struct {
	Shared       bool  `json:"shared"`         // handles on a space see the same rows, from any process
	Durable      bool  `json:"durable"`        // a write outlives the process
	Evicts       bool  `json:"evicts"`         // past its capacity it may drop live rows
	OwnClock     bool  `json:"own_clock"`      // it ignores now
	ClockGrainMs int64 `json:"clock_grain_ms"` // with OwnClock: how long a row may outlive its time
	MaxValueSize int64 `json:"max_value_size"` // 0 stands for 1 MiB
	Capacity     int64 `json:"capacity"`       // live rows it is sure to hold; 0 for no bound
	Synced       bool  `json:"synced"`         // with Durable: a write outlives a power cut
	Forever      bool  `json:"forever"`        // expires may be the zero Time, for a row that never expires
	TextKeys     bool  `json:"text_keys"`      // a key is a name: 1 to 200 bytes of UTF-8
}

// Options are the rest of what Serve may be told.
type Options struct {
	Name   string                             // for reports; the store's type by default
	Traits Traits                             // claims nothing by default
	Drop   func(context.Context, Space) error // removes a space that nobody has open
}

type (
	getter interface {
		Get(ctx context.Context, key []byte, now time.Time) ([]byte, bool, error)
	}
	setter interface {
		Set(ctx context.Context, key, value []byte, expires time.Time) error
	}
	adder interface {
		Add(ctx context.Context, key, value []byte, expires, now time.Time) (bool, error)
	}
	deleter interface {
		Delete(ctx context.Context, key []byte) error
	}
	releaser interface {
		DeleteIf(ctx context.Context, key, value []byte) (bool, error)
	}
	extender interface {
		Extend(ctx context.Context, key, value []byte, expires, now time.Time) (bool, error)
	}
	toucher interface {
		Touch(ctx context.Context, key []byte, expires, now time.Time) (bool, error)
	}
	counter interface {
		Increment(ctx context.Context, key []byte, by int64, expires, now time.Time) (int64, error)
	}
	clearer interface {
		Clear(ctx context.Context) error
	}
	pruner interface {
		Prune(ctx context.Context, now time.Time) error
	}
)

type request struct {
	Space
	ID        int64  `json:"id"`
	Op        string `json:"op"`
	Handle    int64  `json:"handle"`
	TimeoutMs int64  `json:"timeout_ms"`
	Key       string `json:"key"`
	KeyName   string `json:"name"`
	Value     []byte `json:"value"`
	By        int64  `json:"by"`
	Expires   *int64 `json:"expires"`
	Now       int64  `json:"now"`
	Seed      int64  `json:"seed"`
	Racing    bool   `json:"racing"`
	Trace     bool   `json:"trace"`
	Pause     int    `json:"pause"`
	Point     string `json:"point"`
}

func (call *request) key() []byte {
	if call.KeyName != "" {
		return []byte(call.KeyName)
	}
	key, _ := hex.DecodeString(call.Key)
	return key
}

func (call *request) expires() time.Time {
	if call.Expires == nil {
		return time.Time{}
	}
	return time.UnixMilli(*call.Expires)
}

type reply struct {
	ID          int64    `json:"id"`
	Result      string   `json:"result"`
	Error       string   `json:"error,omitempty"`
	Value       *[]byte  `json:"value,omitempty"`
	Total       *int64   `json:"total,omitempty"`
	Traits      *Traits  `json:"traits,omitempty"`
	Protocol    int      `json:"protocol,omitempty"`
	Name        string   `json:"name,omitempty"`
	Methods     []string `json:"methods,omitempty"`
	Concurrent  bool     `json:"concurrent,omitempty"`
	Pauses      any      `json:"pauses,omitempty"`
	CountsTasks bool     `json:"counts_tasks,omitempty"`
	Points      []string `json:"points,omitempty"`
}

// What the other files of this package add, in a program that was built to be paused.
var (
	pauses interface {
		watch(call *request) (finish func() (points []string))
		trap(call *request)
		resume(id int64)
		timers() int64
	}
	fatalFault = func() string { return "" }
)

type bridge struct {
	Options
	open    func(context.Context, Space) (any, error)
	methods []string
	stores  sync.Map // by handle
	answers sync.Map // by handle: the latest that Get gave
	hungUp  chan struct{}
}

// A given slice is the caller's, so it must go on holding what it held when Get returned it.
type given struct{ slice, held []byte }

var replies = takeStandardOutput()

func takeStandardOutput() *os.File {
	private, err := syscall.Dup(1)
	if err == nil {
		syscall.CloseOnExec(private)
		err = syscall.Dup3(2, 1, 0)
	}
	if err != nil {
		log.Fatal("cachetest: standard output: ", err)
	}
	return os.NewFile(uintptr(private), "replies")
}

// Serve answers the kit's calls until it hangs up. The methods of S are the ones that are
// tested; if S is any, the store must have all five.
func Serve[S any](open func(context.Context, Space) (S, error), options Options) {
	store := reflect.TypeOf((*S)(nil)).Elem()
	b := &bridge{Options: options, methods: methodsOf(store), hungUp: make(chan struct{})}
	b.open = func(ctx context.Context, space Space) (any, error) { return open(ctx, space) }
	if b.Name == "" {
		b.Name = strings.TrimPrefix(store.String(), "*")
	}
	if b.Drop != nil {
		b.methods = append(b.methods, "drop")
	}

	go b.read(bufio.NewReaderSize(os.Stdin, 64<<10))
	<-b.hungUp
}

// read serves most calls itself, since a new goroutine costs more than a call does.
func (b *bridge) read(lines *bufio.Reader) {
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			close(b.hungUp)
			return
		}
		var call request
		if err := json.Unmarshal(line, &call); err != nil {
			log.Fatal("cachetest: this program is for cachetest run --exec: ", err)
		}
		switch {
		case call.Op == "resume":
			pauses.resume(call.ID)
		case call.Op == "trap":
			pauses.trap(&call)
		case call.Racing:
			go b.serve(&call)
		default:
			b.serve(&call)
		}
	}
}

func methodsOf(store reflect.Type) (ops []string) {
	if store.Kind() == reflect.Interface && store.NumMethod() == 0 {
		return []string{"get", "set", "add", "delete", "delete_if"}
	}
	for op, pointer := range map[string]any{
		"get": new(getter), "set": new(setter), "add": new(adder), "delete": new(deleter),
		"delete_if": new(releaser), "extend": new(extender), "touch": new(toucher),
		"increment": new(counter), "clear": new(clearer), "prune": new(pruner),
	} {
		wanted := reflect.TypeOf(pointer).Elem()
		method := wanted.Method(0)
		if store.Implements(wanted) {
			ops = append(ops, op)
		} else if _, named := store.MethodByName(method.Name); named {
			log.Printf("cachetest: %s is left out, as it is not a %s", method.Name, method.Type)
		}
	}
	return ops
}

func (b *bridge) serve(call *request) {
	ctx := context.Background()
	if call.TimeoutMs > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, time.Duration(call.TimeoutMs)*time.Millisecond)
		defer cancel()
	}

	answer := reply{ID: call.ID, Result: "ok"}
	finish := func() []string { return nil }
	if call.Trace || call.Pause > 0 {
		finish = pauses.watch(call)
	}
	yes, err := b.perform(ctx, call, &answer)
	answer.Points = finish()
	switch fault := fatalFault(); {
	case fault != "":
		answer.Result, answer.Error = "fatal", fault
	case errors.Is(err, ErrFull):
		answer.Result = "full"
	case err != nil:
		answer.Result, answer.Error = "error", err.Error()
	case !yes:
		answer.Result = "no"
	}
	// A File lets one Write finish before the next begins.
	if err := json.NewEncoder(replies).Encode(answer); err != nil {
		os.Exit(1)
	}
}

func (b *bridge) perform(ctx context.Context, call *request, answer *reply) (bool, error) {
	switch call.Op {
	case "hello":
		atomic.StoreInt64(&draws, call.Seed)
		answer.Protocol, answer.Name, answer.Methods, answer.Concurrent = 1, b.Name, b.methods, true
		answer.Pauses, answer.CountsTasks = true, true
		if pauses == nil {
			answer.Pauses = "it was not built by go run ./cachetest/build"
		}
		return true, nil
	case "tasks":
		total := countTasks()
		answer.Total = &total
		return true, nil
	case "open":
		store, err := b.open(ctx, call.Space)
		if err == nil {
			b.stores.Store(call.Handle, store)
			answer.Traits = &b.Traits
		}
		return true, err
	case "close":
		b.answers.Delete(call.Handle)
		switch store, _ := b.stores.LoadAndDelete(call.Handle); store := store.(type) {
		case io.Closer:
			return true, store.Close()
		case interface{ Close() }:
			store.Close()
		}
		return true, nil
	case "drop":
		return true, b.Drop(ctx, call.Space)
	}
	return b.callStore(ctx, call, answer)
}

func (b *bridge) callStore(ctx context.Context, call *request, answer *reply) (bool, error) {
	store, _ := b.stores.Load(call.Handle)
	key, expires, now := call.key(), call.expires(), time.UnixMilli(call.Now)
	defer takeBack(key)
	defer takeBack(call.Value)
	if call.Racing && pauses == nil {
		meetRival()
	}
	switch call.Op {
	case "get":
		value, found, err := store.(getter).Get(ctx, key, now)
		if found {
			held := append([]byte{}, value...) // nil would be written as null
			answer.Value = &held
			b.answers.Store(call.Handle, given{value, held})
		}
		return found, err
	case "set":
		err := store.(setter).Set(ctx, key, call.Value, expires)
		if old, ok := b.answers.LoadAndDelete(call.Handle); ok && err == nil &&
			!bytes.Equal(old.(given).slice, old.(given).held) {
			err = errors.New("cachetest: the store wrote into a slice that Get had returned")
		}
		return true, err
	case "add":
		return store.(adder).Add(ctx, key, call.Value, expires, now)
	case "delete":
		return true, store.(deleter).Delete(ctx, key)
	case "delete_if":
		return store.(releaser).DeleteIf(ctx, key, call.Value)
	case "extend":
		return store.(extender).Extend(ctx, key, call.Value, expires, now)
	case "touch":
		return store.(toucher).Touch(ctx, key, expires, now)
	case "increment":
		total, err := store.(counter).Increment(ctx, key, call.By, expires, now)
		answer.Total = &total
		return true, err
	case "clear":
		return true, store.(clearer).Clear(ctx)
	case "prune":
		return true, store.(pruner).Prune(ctx, now)
	}
	return false, fmt.Errorf("the bridge has no op %q", call.Op)
}

// countTasks collects garbage first, since a finalizer may be what stops a store's goroutine.
func countTasks() int64 {
	count := func() int64 {
		total := int64(runtime.NumGoroutine()) - 2 // Serve and read
		if pauses != nil {
			total += pauses.timers()
		}
		return total
	}
	if count() > 0 {
		runtime.GC()
		runtime.Gosched()
	}
	return count()
}

// takeBack overwrites lent bytes, so that a store that kept them is found out.
func takeBack(lent []byte) {
	for done := copy(lent, "<only lent>"); done < len(lent); {
		done += copy(lent[done:], lent[:done])
	}
}

var draws int64 // starts at the run's seed

// below draws a number. Seeding math/rand would make the store's own draws alike in each process.
func below(bound int) int {
	return int(uint64(atomic.AddInt64(&draws, 1)) * 0x9e3779b97f4a7c15 >> 33 % uint64(bound))
}

var rendezvous = make(chan *int32)

// meetRival is for a program that cannot be paused. It lets racing calls go in pairs, nanoseconds
// apart. The pipe alone parts them by microseconds, which is longer than most windows stay open.
func meetRival() {
	skew := below(1 << below(12))
	running := new(int32)
	select { // asleep, so that the kit has a processor on which to send the rival
	case rendezvous <- running:
	case running = <-rendezvous:
	case <-time.After(300 * time.Microsecond):
		return
	}
	start := time.Now()
	atomic.AddInt32(running, 1)
	for atomic.LoadInt32(running) < 2 && time.Since(start) < 300*time.Microsecond {
	}
	for ; skew > 0; skew-- {
		atomic.LoadInt32(running)
	}
}
