# make check ARGS='--depth quick' passes ARGS to cachetest run. So do make fuzz and make replay.

# What all three are given. Add any --target, --partial or --allow here.
STORE = ./store.so

CFLAGS ?= -O2 -g -Wall -Wextra

# The libraries that the store uses, such as -lsqlite3.
LDLIBS +=

# include/ has a copy of the kit's one header, so the store builds where the kit is not installed.
store.so: store.c
	@$(CC) -Iinclude $(CPPFLAGS) $(CFLAGS) -shared -fPIC -pthread $(LDFLAGS) -o $@ store.c $(LDLIBS)

check test: store.so
	@cachetest run $(STORE) $(ARGS)

fuzz replay: store.so
	@cachetest $@ $(STORE) $(ARGS)

clean:
	rm -f store.so

.PHONY: check fuzz replay test clean
