# make check ARGS='--depth quick' passes ARGS to cachetest run. So do make fuzz and make replay.

# What all three are given. Add any --target, --partial or --allow here.
STORE = --exec ./store

# This is go build, with the race detector and with points at which the kit can pause the store.
build:
	@go run ./cachetest/build -buildvcs=false -o store

check: build
	@cachetest run $(STORE) $(ARGS)

fuzz replay: build
	@cachetest $@ $(STORE) $(ARGS)

test:
	go test

clean:
	rm -f store

.PHONY: build check fuzz replay test clean
