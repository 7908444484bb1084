/* Makes keys few and plain, so that whatever is left odd about one is the cause. */
#include "program/replay.h"
#include "shrink/passes.h"

#include <stdlib.h>

static bool offer_in_place_of(fuzz_shrinker *s, cache_key old, cache_key new)
{
    EACH_STEP (s->candidate, step) {
        if (fuzz_step_has_key(step) && ct_same_key(&step->key, &old))
            step->key = new;
    }
    return ct_shrink_offer(s);
}

/* Keys that have to be alike stay so, since all that have the same byte there change together. */
static bool offer_plain_bytes(fuzz_shrinker *s, cache_key key, size_t first, size_t end)
{
    EACH_STEP (s->candidate, step) {
        for (size_t at = first; at < end && fuzz_step_has_key(step); at++) {
            if (step->key.bytes[at] == key.bytes[at])
                step->key.bytes[at] = 'a';
        }
    }
    return ct_shrink_offer(s);
}

static void make_bytes_plain(fuzz_shrinker *s, cache_key key, size_t first, size_t end)
{
    if (offer_plain_bytes(s, key, first, end) || end - first == 1)
        return;
    make_bytes_plain(s, key, first, (first + end) / 2);
    make_bytes_plain(s, key, (first + end) / 2, end);
}

void ct_shrink_keys(fuzz_shrinker *s)
{
    cache_key *keys = ct_alloc(FUZZ_STEP_LIMIT, sizeof *keys);
    /* A series changes altogether with any byte of its first key. */
    bool has_series = false;
    EACH_STEP (s->best, step)
        has_series |= step->spread;
    for (size_t i = 0; i < ct_fuzz_program_keys(s->best, keys); i++) {
        if (i > 0 && offer_in_place_of(s, keys[i], keys[0])) {
            i--;
            continue;
        }
        cache_key usual = fuzz_usual_key(i);
        if (!ct_same_key(&keys[i], &usual) && !offer_in_place_of(s, keys[i], usual) && !has_series)
            make_bytes_plain(s, keys[i], 0, CACHE_KEY_SIZE);
    }
    free(keys);
}
