/* Races on an expired row, in stores that take a set whose expiry has passed for a delete. */
#include "bases/background.h"
#include "bases/clocks.h"
#include "bases/files.h"

static SET(set_unless_past)
{
    return expires <= real_time() ? plain_delete(store, call, key)
                                  : plain_set(store, call, key, value, expires);
}

static GET(get_then_remove_if_expired)
{
    {
        LOCKED(READING);
        RECORD(found);
        cache_result result = self.load(store, call, key, &found);
        if (result != CACHE_OK || now < found.expires)
            return result == CACHE_OK ? deliver(sink, found.value) : result;
    }
    return negate(plain_delete(store, call, key));
}
BROKEN("race/past-set-deletes-and-get-cleans-up", "atomic", "race", .set = set_unless_past,
       .get = get_then_remove_if_expired);

BROKEN("race/get-cleans-up-by-a-coarse-clock", "atomic,shared", "race", .base = &file_store,
       .traits = {.flags = CACHE_SHARED | CACHE_OWN_CLOCK, .clock_grain_ms = 20},
       .now = machine_time, .set = set_unless_past, .get = get_then_remove_if_expired);

static void sweep_by_the_machines_clock(void *store)
{
    mutex_enter(store, NULL, READING);
    const row *each = table_next(rows_of(store), NULL);
    while (each && real_time() < each->expires)
        each = table_next(rows_of(store), each);
    cache_key expired = each ? each->key : (cache_key){0};
    mutex_leave(store);
    if (each)
        plain_delete(store, NULL, &expired);
}
BROKEN("race/sweeper-on-the-machines-clock", "atomic", "race", .set = set_unless_past,
       IN_BACKGROUND(sweep_by_the_machines_clock, 1));
