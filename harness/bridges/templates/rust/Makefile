# make check ARGS='--depth quick' passes ARGS to cachetest run. So do make fuzz and make replay.

# What all three are given. Add any --target, --partial or --allow here.
STORE = target/release/libstore.so

build:
	@cargo build --quiet --release --target-dir target

check: build
	@cachetest run $(STORE) $(ARGS)

fuzz replay: build
	@cachetest $@ $(STORE) $(ARGS)

test:
	cargo test

clean:
	rm -rf target

.PHONY: build check fuzz replay test clean
