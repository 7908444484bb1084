/* Makes keys few and plain, so that whatever is left odd about one is the cause. */
#include "contract/keys.h"
#include "contract/name.h"
#include "shrink/passes.h"

static bool offer_in_place_of(ct_shrinker *s, cache_key old, cache_key new)
{
    EACH_STEP (s->candidate, step) {
        if (ct_is(step->op, CT_TAKES_KEY) && ct_same_key(&step->key, &old))
            step->key = new;
    }
    return ct_shrink_offer(s);
}

/* Keys that have to be alike stay so, since all that have the same byte there change together. */
static bool offer_plain_bytes(ct_shrinker *s, cache_key key, size_t first, size_t end)
{
    EACH_STEP (s->candidate, step) {
        for (size_t at = first; at < end && ct_is(step->op, CT_TAKES_KEY); at++) {
            if (step->key.bytes[at] == key.bytes[at])
                step->key.bytes[at] = 'a';
        }
    }
    return ct_shrink_offer(s);
}

static void make_bytes_plain(ct_shrinker *s, cache_key key, size_t first, size_t end)
{
    if (offer_plain_bytes(s, key, first, end) || end - first == 1)
        return;
    make_bytes_plain(s, key, first, (first + end) / 2);
    make_bytes_plain(s, key, (first + end) / 2, end);
}

static uint32_t longest_name(const ct_program *program)
{
    size_t longest = 0;
    EACH_STEP (program, step) {
        if (ct_key_spells_name(&step->key))
            longest = CT_MAX(longest, ct_name_of(&step->key).size);
    }
    return (uint32_t)longest;
}

/* Takes as much from the run that each name begins with, so names that have to be alike stay so. */
static void shorten_names(ct_shrinker *s, size_t unused, uint32_t size)
{
    (void)unused;
    size_t cut = longest_name(s->best) - size;
    EACH_STEP (s->candidate, step) {
        ct_name name = ct_name_of(&step->key);
        if (!ct_key_spells_name(&step->key) || cut >= name.size || name.text[cut] != name.text[0])
            continue;
        name.size -= cut;
        memmove(name.text, name.text + cut, name.size);
        ct_key_for_name(&name, &step->key);
    }
}

/* Returns false if the program has fewer keys. */
static bool find_nth_key(const ct_program *program, size_t nth, cache_key *key)
{
    ct_keys keys = {0};
    EACH_STEP (program, step) {
        if (ct_is(step->op, CT_TAKES_KEY) && ct_key_number(&keys, &step->key) == nth)
            *key = step->key;
    }
    bool found = nth < keys.count;
    ct_keys_free(&keys);
    return found;
}

void ct_shrink_keys(ct_shrinker *s)
{
    /* A series changes altogether with any byte of its first key. */
    bool has_series = false;
    EACH_STEP (s->best, step)
        has_series |= step->spread;
    cache_key first, key;
    for (size_t i = 0; find_nth_key(s->best, i, &key) && find_nth_key(s->best, 0, &first); i++) {
        if (i > 0 && offer_in_place_of(s, key, first)) {
            i--;
            continue;
        }
        cache_key usual = ct_plain_key(i);
        if (!ct_same_key(&key, &usual) && !offer_in_place_of(s, key, usual) && !has_series &&
            !ct_program_is_concurrent(s->best) && !ct_key_spells_name(&key))
            make_bytes_plain(s, key, 0, CACHE_KEY_SIZE);
    }
    ct_shrink_number(s, 1, longest_name(s->best), 0, shorten_names);
}
