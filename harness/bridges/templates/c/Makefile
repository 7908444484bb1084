# make check ARGS='--depth quick' passes ARGS to cachetest run.
CFLAGS ?= -O2 -g -Wall -Wextra

# include/ has a copy of the kit's one header, so the store builds where the kit is not installed.
store.so: store.c
	@$(CC) -Iinclude $(CPPFLAGS) $(CFLAGS) -shared -fPIC -pthread $(LDFLAGS) -o $@ store.c $(LDLIBS)

check test: store.so
	@cachetest run ./store.so $(ARGS)

clean:
	rm -f store.so

.PHONY: check test clean
