# make check ARGS='--depth quick' passes ARGS to cachetest run.
RUBY ?= ruby

check:
	@cachetest run --exec '$(RUBY) store.rb' $(ARGS)

test:
	$(RUBY) store_test.rb

.PHONY: check test
