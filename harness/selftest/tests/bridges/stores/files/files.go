// A shared store with a file for each row, lawful but for the flaw that its argument names.
package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/hex"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"cachetest"
)

var flaw = os.Args[1]

type folder string

// locked does the work on the key's file, with every other call held off.
func (f folder) locked(key []byte, work func(path string) error) error {
	lock, err := os.Create(filepath.Join(string(f), "lock"))
	if err != nil {
		return err
	}
	defer lock.Close()
	if flaw != "no-lock" {
		if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
			return err
		}
	}
	return work(filepath.Join(string(f), hex.EncodeToString(key)))
}

func read(path string, now time.Time) ([]byte, bool, error) {
	row, err := os.ReadFile(path)
	if os.IsNotExist(err) || flaw == "hides-errors" {
		err = nil
	}
	if err != nil || len(row) < 8 {
		return nil, false, err
	}
	return row[8:], now.UnixMilli() < int64(binary.BigEndian.Uint64(row)), nil
}

func write(path string, value []byte, expires time.Time) error {
	row := append(make([]byte, 8), value...)
	binary.BigEndian.PutUint64(row, uint64(expires.UnixMilli()))
	if flaw == "in-place" {
		return os.WriteFile(path, row, 0o600)
	}
	if err := os.WriteFile(path+".new", row, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

func (f folder) Get(ctx context.Context, key []byte, now time.Time) (value []byte, live bool, err error) {
	err = f.locked(key, func(path string) error {
		value, live, err = read(path, now)
		return err
	})
	return
}

func (f folder) Set(ctx context.Context, key, value []byte, expires time.Time) error {
	return f.locked(key, func(path string) error { return write(path, value, expires) })
}

func (f folder) Add(ctx context.Context, key, value []byte, expires, now time.Time) (won bool, err error) {
	err = f.locked(key, func(path string) error {
		if _, live, err := read(path, now); live || err != nil {
			return err
		}
		won = true
		return write(path, value, expires)
	})
	return
}

func (f folder) Delete(ctx context.Context, key []byte) error {
	return f.locked(key, func(path string) error {
		if err := syscall.Unlink(path); !os.IsNotExist(err) {
			return err
		}
		return nil
	})
}

func (f folder) DeleteIf(ctx context.Context, key, value []byte) (holds bool, err error) {
	err = f.locked(key, func(path string) error {
		held, found, err := read(path, time.UnixMilli(0))
		if holds = found && bytes.Equal(held, value); holds {
			return syscall.Unlink(path)
		}
		return err
	})
	return
}

func main() {
	cachetest.Serve(func(ctx context.Context, space cachetest.Space) (folder, error) {
		return folder(space.Dir), nil
	}, cachetest.Options{Traits: cachetest.Traits{Shared: true, Durable: true}})
}
