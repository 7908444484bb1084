CFLAGS ?= -O2 -g -Wall -Wextra

# include/ has a copy of the kit's one header, so the store builds where the kit is not installed.
store.so: store.c
	$(CC) -Iinclude $(CPPFLAGS) $(CFLAGS) -shared -fPIC -pthread $(LDFLAGS) -o $@ store.c $(LDLIBS)

test: store.so
	cachetest run ./store.so

clean:
	rm -f store.so

.PHONY: test clean
