# make check ARGS='--depth quick' passes ARGS to cachetest run.

# With these flags a goroutine yields at every call into package sync.
build:
	@go build -buildvcs=false -gcflags='sync=-l -d=maymorestack=runtime.mayMoreStackPreempt' -o store

check: build
	@cachetest run --exec ./store $(ARGS)

test:
	go test

clean:
	rm -f store

.PHONY: build check test clean
