# make check ARGS='--depth quick' passes ARGS to cachetest run.
PHP ?= php

check:
	@cachetest run --exec '$(PHP) store.php' $(ARGS)

test:
	phpunit StoreTest.php

.PHONY: check test
