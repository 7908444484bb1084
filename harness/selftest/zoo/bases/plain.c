#include "bases/plain.h"

static void dismantle(handle *opened)
{
    if (self.detach)
        self.detach(opened);
    table_clear(&opened->rows);
    guard_destroy(&opened->guard);
    free(opened->medium);
    free(opened->state);
    free(opened->dir);
    free(opened);
}

OPEN(plain_open)
{
    handle *opened = allocate(sizeof *opened);
    guard_init(&opened->guard);
    opened->dir = duplicate((cache_value){(const uint8_t *)config->dir, strlen(config->dir)});
    opened->state = allocate(self.state_size);
    if ((self.attach && self.attach(opened, call) != CACHE_OK) ||
        (self.start && self.start(opened, call) != CACHE_OK)) {
        dismantle(opened);
        return CACHE_ERROR;
    }
    *store = opened;
    return CACHE_OK;
}

void plain_close(void *store)
{
    if (self.stop)
        self.stop(store);
    dismantle(store);
}

void release_record(record *loaded)
{
    if (loaded->buffer)
        free(loaded->buffer);
}

cache_result load_live(ON_KEY, cache_time now, record *found)
{
    if (self.observe)
        self.observe(store, now);
    cache_result result = self.load(store, call, key, found);
    return result == CACHE_OK && found->expires <= now ? CACHE_NO : result;
}

cache_result is_live(ON_KEY, cache_time now)
{
    RECORD(found);
    return load_live(store, call, key, now, &found);
}

DELETE_IF(holds)
{
    RECORD(found);
    cache_result result = self.load(store, call, key, &found);
    return result == CACHE_OK && !same_value(found.value, value) ? CACHE_NO : result;
}

SET(keep)
{
    if (self.traits.max_value_size && value.size > self.traits.max_value_size)
        return fail(call, "the value is too large");
    return self.save(store, call, key, value, expires);
}

GET(plain_get)
{
    LOCKED(READING);
    RECORD(found);
    cache_result result = load_live(store, call, key, now, &found);
    return result == CACHE_OK ? deliver(sink, found.value) : result;
}

SET(plain_set)
{
    LOCKED(WRITING);
    return keep(store, call, key, value, expires);
}

ADD(plain_add)
{
    LOCKED(WRITING);
    cache_result vacant = negate(is_live(store, call, key, now));
    return vacant == CACHE_OK ? keep(store, call, key, value, expires) : vacant;
}

DELETE(plain_delete)
{
    LOCKED(WRITING);
    return self.erase(store, call, key);
}

DELETE_IF(plain_delete_if)
{
    LOCKED(WRITING);
    cache_result owned = holds(store, call, key, value);
    return owned == CACHE_OK ? self.erase(store, call, key) : owned;
}

PRUNE(plain_prune)
{
    LOCKED(WRITING);
    if (self.observe)
        self.observe(store, now);
    return self.sweep(store, call, now);
}
