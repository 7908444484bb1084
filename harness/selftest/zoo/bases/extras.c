#include "bases/extras.h"

/* With no owner, any will do. */
static cache_result renew(ON_KEY, const cache_value *owner, cache_time expires, cache_time now)
{
    LOCKED(WRITING);
    RECORD(found);
    cache_result live = load_live(store, call, key, now, &found);
    if (live != CACHE_OK)
        return live;
    if (owner && !same_value(found.value, *owner))
        return CACHE_NO;
    return self.save(store, call, key, found.value, expires);
}

EXTEND(plain_extend)
{
    return renew(store, call, key, &value, expires, now);
}

TOUCH(plain_touch)
{
    return renew(store, call, key, NULL, expires, now);
}

INCREMENT(plain_increment)
{
    LOCKED(WRITING);
    RECORD(found);
    cache_result live = load_live(store, call, key, now, &found);
    if (live == CACHE_ERROR)
        return live;
    *total = by + (live == CACHE_OK ? total_of(found.value) : 0);
    return self.save(store, call, key, value_of(total), live == CACHE_OK ? found.expires : expires);
}

CLEAR(plain_clear)
{
    LOCKED(WRITING);
    return self.sweep(store, call, CACHE_NEVER);
}
