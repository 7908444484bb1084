# make check ARGS='--depth quick' passes ARGS to cachetest run. So do make fuzz and make replay.

# What all three are given. Add any --target, --partial or --allow here.
STORE = --exec '$(RUBY) store.rb'

RUBY ?= ruby

check:
	@cachetest run $(STORE) $(ARGS)

fuzz replay:
	@cachetest $@ $(STORE) $(ARGS)

test:
	$(RUBY) store_test.rb

.PHONY: check fuzz replay test
