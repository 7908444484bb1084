package main

import (
	"context"
	"path/filepath"
	"time"

	"cachetest"

	"github.com/tidwall/buntdb"
)

// buntDB keeps its rows in a file. Add and DeleteIf are each one of its transactions.
type buntDB struct{ db *buntdb.DB }

func openBuntDB(_ context.Context, space cachetest.Space) (*buntDB, error) {
	db, err := buntdb.Open(filepath.Join(space.Dir, "rows.db"))
	return &buntDB{db}, err
}

func unlessNotFound(err error) error {
	if err == buntdb.ErrNotFound {
		return nil
	}
	return err
}

func put(tx *buntdb.Tx, key, value []byte, expires time.Time) error {
	options := buntdb.SetOptions{Expires: true, TTL: time.Until(expires)}
	_, _, err := tx.Set(string(key), string(value), &options)
	return err
}

func (s *buntDB) Get(_ context.Context, key []byte, _ time.Time) ([]byte, bool, error) {
	var value string
	err := s.db.View(func(tx *buntdb.Tx) (err error) {
		value, err = tx.Get(string(key))
		return err
	})
	return []byte(value), err == nil, unlessNotFound(err)
}

func (s *buntDB) Set(_ context.Context, key, value []byte, expires time.Time) error {
	return s.db.Update(func(tx *buntdb.Tx) error { return put(tx, key, value, expires) })
}

func (s *buntDB) Add(_ context.Context, key, value []byte, expires, _ time.Time) (bool, error) {
	added := false
	err := s.db.Update(func(tx *buntdb.Tx) error {
		if _, err := tx.Get(string(key)); err != buntdb.ErrNotFound {
			return err
		}
		added = true
		return put(tx, key, value, expires)
	})
	return added, err
}

func (s *buntDB) Delete(_ context.Context, key []byte) error {
	return s.db.Update(func(tx *buntdb.Tx) error {
		_, err := tx.Delete(string(key))
		return unlessNotFound(err)
	})
}

func (s *buntDB) DeleteIf(_ context.Context, key, value []byte) (bool, error) {
	deleted := false
	err := s.db.Update(func(tx *buntdb.Tx) error {
		held, err := tx.Get(string(key))
		if deleted = err == nil && held == string(value); deleted {
			_, err = tx.Delete(string(key))
		}
		return unlessNotFound(err)
	})
	return deleted, err
}

func (s *buntDB) Close() error { return s.db.Close() }
