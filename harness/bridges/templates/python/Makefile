# make check ARGS='--depth quick' passes ARGS to cachetest run.
PYTHON ?= python3

check:
	@cachetest run --exec '$(PYTHON) store.py' $(ARGS)

test:
	pytest

.PHONY: check test
