/* Too large: a value past the limit is kept whole, or refused with an error and no harm done. */
#include "bases/memory.h"

enum {
    LIMIT = 1000
};

#define FAULT(name, promises, ...) \
    BROKEN("too-large/" name, promises, "sequence", .traits.max_value_size = LIMIT, __VA_ARGS__)

static SET(set_dropping)
{
    return value.size > LIMIT ? CACHE_OK : plain_set(store, call, key, value, expires);
}
FAULT("reported-as-kept", "value", .set = set_dropping);

static SET(set_dropping_past_the_default)
{
    return value.size > MIB ? CACHE_OK : plain_set(store, call, key, value, expires);
}
BROKEN("too-large/reported-as-kept-past-the-default", "value", "sequence",
       .set = set_dropping_past_the_default);

static SET(set_clipping)
{
    return plain_set(store, call, key, clip(value, LIMIT), expires);
}
FAULT("clipped", "value", .set = set_clipping);

static SET(set_clipping_at_the_real_limit)
{
    LOCKED(WRITING);
    return memory_save(store, call, key, clip(value, 1024), expires);
}
FAULT("clipped-a-little-past-the-limit", "value", .set = set_clipping_at_the_real_limit);

static SET(set_erasing_first)
{
    LOCKED(WRITING);
    memory_erase(store, call, key);
    return keep(store, call, key, value, expires);
}
FAULT("refusal-deletes", "value", .set = set_erasing_first);

static SET(set_dating_first)
{
    LOCKED(WRITING);
    row *old = find(store, key);
    if (old)
        old->expires = expires;
    return keep(store, call, key, value, expires);
}
FAULT("refusal-changes-the-expiry", "value,expiry", .set = set_dating_first);

static SET(set_answering_full)
{
    return value.size > LIMIT ? CACHE_FULL : plain_set(store, call, key, value, expires);
}
FAULT("reported-as-full", "value,capacity", .set = set_answering_full);

static ADD(add_answering_no)
{
    return value.size > LIMIT ? CACHE_NO : plain_add(store, call, key, value, expires, now);
}
FAULT("add-says-no", "value,honest", .add = add_answering_no);

static ADD(add_ignoring_the_refusal)
{
    cache_result result = plain_add(store, call, key, value, expires, now);
    return result == CACHE_ERROR ? CACHE_OK : result;
}
FAULT("add-says-yes", "value,honest", .add = add_ignoring_the_refusal);

static SET(save_below_the_limit)
{
    if (value.size >= LIMIT)
        return fail(call, "the value is too large");
    return memory_save(store, call, key, value, expires);
}
FAULT("refused-at-the-limit", "value", .save = save_below_the_limit);

static DELETE_IF(delete_if_clipping)
{
    return plain_delete_if(store, call, key, clip(value, LIMIT));
}
FAULT("owner-clipped-to-the-limit", "owner,value", .delete_if = delete_if_clipping);
