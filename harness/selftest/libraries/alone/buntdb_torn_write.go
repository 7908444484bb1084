//go:build ignore

// BuntDB: after a write that was cut short, the database cannot be opened.
package main

import (
	"os"
	"strings"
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
	set(db, "committed", time.Hour)
	set(db, strings.Repeat("a", 70000), time.Hour)
	must(0, db.Close())
	must(0, os.Truncate(file, 4096)) // what a kill or a full disk leaves of the last write

	if _, err := buntdb.Open(file); err == nil { // expected to open, with "committed"
		panic("not shown")
	}
}
