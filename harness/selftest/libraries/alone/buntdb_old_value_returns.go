//go:build ignore

// BuntDB: once a row has expired, reopening brings back the value that it replaced.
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
	set(db, "old", time.Hour)
	set(db, "new", 50*time.Millisecond)
	must(0, db.Close())
	time.Sleep(1100 * time.Millisecond)

	must(0, must(buntdb.Open(file)).View(func(tx *buntdb.Tx) error {
		if value, _ := tx.Get("k"); value != "old" { // expected ErrNotFound
			panic("not shown")
		}
		return nil
	}))
}
