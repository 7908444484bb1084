#include "intents.h"

#include <string.h>

enum {
    OVERDUE_HEARTBEATS = 2,
    FORGOTTEN_HEARTBEATS = 30
};

static void remove_at(cache_intents *intents, size_t at)
{
    intents->count--;
    memmove(intents->open + at, intents->open + at + 1,
            (intents->count - at) * sizeof *intents->open);
}

void cache_intents_open(cache_intents *intents, cache_table *l1, const cache_key *key)
{
    if (intents->count == CACHE_MAX_INTENTS) {
        cache_table_drop(l1, &intents->open[0].key);
        remove_at(intents, 0);
    }
    intents->open[intents->count++] = (struct cache_intent){.key = *key};
}

void cache_intents_close(cache_intents *intents, const cache_key *key)
{
    for (size_t i = intents->count; i-- > 0;) {
        if (memcmp(&intents->open[i].key, key, sizeof *key) == 0) {
            remove_at(intents, i);
            return;
        }
    }
}

void cache_intents_age(cache_intents *intents, cache_table *l1)
{
    for (size_t i = 0; i < intents->count; i++)
        if (++intents->open[i].heartbeats >= OVERDUE_HEARTBEATS)
            cache_table_drop(l1, &intents->open[i].key);
    while (intents->count && intents->open[0].heartbeats >= FORGOTTEN_HEARTBEATS)
        remove_at(intents, 0);
}
