# make check ARGS='--depth quick' passes ARGS to cachetest run.

# This is go build, with the race detector and with points at which the kit can pause the store.
build:
	@go run ./cachetest/build -buildvcs=false -o store

check: build
	@cachetest run --exec ./store $(ARGS)

test:
	go test

clean:
	rm -f store

.PHONY: build check test clean
