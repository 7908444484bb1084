//go:build ignore

// BuntDB: reopening takes up to a second from the life of a row.
package main

import (
	"os"
	"time"

	"github.com/tidwall/buntdb"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func set(db *buntdb.DB, value string, ttl time.Duration) {
	must(0, db.Update(func(tx *buntdb.Tx) error {
		_, _, err := tx.Set("k", value, &buntdb.SetOptions{Expires: true, TTL: ttl})
		return err
	}))
}

func main() {
	file := must(os.CreateTemp("", "")).Name()
	defer os.Remove(file)
	db := must(buntdb.Open(file))
	start := time.Now()
	set(db, "a", time.Second)
	must(0, db.Close())

	err := must(buntdb.Open(file)).View(func(tx *buntdb.Tx) error {
		_, err := tx.Get("k") // expected "a"
		return err
	})
	if err != buntdb.ErrNotFound || time.Since(start) > time.Second {
		panic("not shown")
	}
}
