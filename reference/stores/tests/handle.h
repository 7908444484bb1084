/* Short ways to call a linked store, with numbers for keys. */
#ifndef CACHE_HANDLE_H
#define CACHE_HANDLE_H

#include "testing.h"

#include <cachetest/stores.h>

#include <string.h>

#define T INT64_C(4000000000000)

typedef struct handle {
    const cache_driver *driver;
    void *store;
    cache_call call;
    size_t size_read;
    int64_t total;
} handle;

static inline cache_key key_of(int number)
{
    cache_key key = {{0}};
    memcpy(key.bytes, &number, sizeof number);
    return key;
}

static inline cache_value zeros(size_t size)
{
    static uint8_t bytes[(16 << 20) + 1];
    return (cache_value){bytes, size};
}

static inline void note_size(void *h, const void *data, size_t size)
{
    (void)data;
    ((handle *)h)->size_read = size;
}

static inline cache_result get(handle *h, int number, cache_time now)
{
    cache_key key = key_of(number);
    return h->driver->get(h->store, &h->call, &key, now, (cache_sink){note_size, h});
}

static inline cache_result set(handle *h, int number, size_t size, cache_time expires)
{
    cache_key key = key_of(number);
    return h->driver->set(h->store, &h->call, &key, zeros(size), expires);
}

static inline cache_result add(handle *h, int number, cache_time expires, cache_time now)
{
    cache_key key = key_of(number);
    return h->driver->add(h->store, &h->call, &key, zeros(1), expires, now);
}

static inline cache_result delete_key(handle *h, int number)
{
    cache_key key = key_of(number);
    return h->driver->delete_key(h->store, &h->call, &key);
}

static inline cache_result touch(handle *h, int number, cache_time expires, cache_time now)
{
    cache_key key = key_of(number);
    return h->driver->touch(h->store, &h->call, &key, expires, now);
}

/* At T, and until just after. */
static inline cache_result increment(handle *h, int number, int64_t by)
{
    cache_key key = key_of(number);
    return h->driver->increment(h->store, &h->call, &key, by, T + 1, T, &h->total);
}

static inline void assert_a_misused_counter_is_left_alone(handle *h)
{
    set(h, 1, 3, T + 1);
    assert_int_equal(increment(h, 1, 1), CACHE_ERROR);
    assert_non_null(strstr(h->call.error, "not a counter"));
    assert_int_equal(get(h, 1, T), CACHE_OK);
    assert_int_equal(h->size_read, 3);

    assert_int_equal(increment(h, 2, INT64_MAX), CACHE_OK);
    assert_int_equal(increment(h, 2, 1), CACHE_ERROR);
    assert_int_equal(increment(h, 2, -INT64_MAX), CACHE_OK);
    assert_int_equal(h->total, 0);
}

/* After a jump ahead, rows that are written once the clock is back must last. */
static inline void assert_recovers_from_a_jump(handle *h, int rows)
{
    get(h, 0, 2 * T - T / 4);
    assert_int_equal(h->driver->prune(h->store, &h->call, 2 * T - T / 4), CACHE_OK);
    for (int i = 0; i < rows; i++)
        assert_int_equal(set(h, i, 100, T + 1000), CACHE_OK);
    for (int i = 0; i < rows; i++) {
        assert_int_equal(add(h, i, T + 1000, T), CACHE_NO);
        assert_int_equal(set(h, rows + i, 100, T + 1000), CACHE_OK);
    }
    for (int i = 0; i < 2 * rows; i++)
        assert_int_equal(get(h, i, T), CACHE_OK);
}

#endif
