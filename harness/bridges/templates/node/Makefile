# make check ARGS='--depth quick' passes ARGS to cachetest run. So do make fuzz and make replay.

# What all three are given. Add any --target, --partial or --allow here.
STORE = --exec '$(NODE) store.js'

NODE ?= node

check:
	@cachetest run $(STORE) $(ARGS)

fuzz replay:
	@cachetest $@ $(STORE) $(ARGS)

test:
	$(NODE) --test

.PHONY: check fuzz replay test
