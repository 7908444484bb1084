# make check ARGS='--depth quick' passes ARGS to cachetest run.
NODE ?= node

check:
	@cachetest run --exec '$(NODE) store.js' $(ARGS)

test:
	$(NODE) --test

.PHONY: check test
