# make check ARGS='--depth quick' passes ARGS to cachetest run.

build:
	@cargo build --quiet --release --target-dir target

check: build
	@cachetest run target/release/libstore.so $(ARGS)

test:
	cargo test

clean:
	rm -rf target

.PHONY: build check test clean
