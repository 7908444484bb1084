/*
 * The memory store, with a fault that only an instrumented build shows. The target names it:
 *
 *   tombstone   a value that begins with the store's own mark for a deleted row reads as a miss
 *   overflow    a value of 24 bytes overruns a buffer by one, which changes no answer
 */
#include <cachetest/stores.h>

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static const char tombstone[] = "\x7f"
                                "DEL\xc0\xde\x5a\x01";

static bool has_tombstones;
static bool has_overflow;

static cache_result open_with_a_fault(cache_call *call, const cache_config *config, void **store)
{
    has_tombstones = config->target && strcmp(config->target, "tombstone") == 0;
    has_overflow = config->target && strcmp(config->target, "overflow") == 0;
    cache_config plain = *config;
    plain.target = NULL;
    return cache_memory_driver.open(call, &plain, store);
}

static void copy_as_a_string(cache_value value)
{
    enum {
        SHORT = 24
    };
    volatile char *copy = value.size <= SHORT ? malloc(SHORT) : NULL;
    for (size_t i = 0; copy && i <= value.size; i++)
        copy[i] = (char)(i < value.size ? value.data[i] : 0);
    free((void *)copy);
}

static cache_result set_with_a_fault(void *store, cache_call *call, const cache_key *key,
                                     cache_value value, cache_time expires)
{
    size_t size = sizeof tombstone - 1;
    if (has_overflow)
        copy_as_a_string(value);
    if (has_tombstones && value.size >= size && memcmp(value.data, tombstone, size) == 0)
        return cache_memory_driver.delete_key(store, call, key);
    return cache_memory_driver.set(store, call, key, value, expires);
}

const cache_driver *cache_store_driver(void)
{
    static cache_driver driver;
    driver = cache_memory_driver;
    driver.name = "hidden-faults";
    driver.open = open_with_a_fault;
    driver.set = set_with_a_fault;
    return &driver;
}
