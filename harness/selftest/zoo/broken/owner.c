/* Owner and delete: which row goes, and what the caller is told. */
#include "bases/memory.h"

#include <strings.h>

#define FAULT(name, ...) BROKEN("owner/" name, "owner", "sequence", __VA_ARGS__)

typedef struct comparison {
    bool (*matches)(cache_value held, cache_value given);
} comparison;

static DELETE_IF(delete_if_matching)
{
    LOCKED(WRITING);
    const comparison *rule = self.detail;
    const row *found = find(store, key);
    return found && rule->matches(found->value, value) ? memory_erase(store, call, key) : CACHE_NO;
}

#define MATCH(name) bool name(cache_value held UNUSED, cache_value given UNUSED)
#define COMPARED(name, rule) \
    FAULT(name, .delete_if = delete_if_matching, .detail = &(const comparison){rule})

static MATCH(anyone)
{
    return true;
}
COMPARED("not-compared", anyone);

static MATCH(given_is_a_prefix)
{
    return same_value(clip(held, given.size), given);
}
COMPARED("prefix-of-the-holder", given_is_a_prefix);

static MATCH(held_is_a_prefix)
{
    return same_value(held, clip(given, held.size));
}
COMPARED("holder-is-a-prefix", held_is_a_prefix);

static MATCH(same_string)
{
    return held.size == given.size &&
           strncmp((const char *)held.data, (const char *)given.data, held.size) == 0;
}
COMPARED("ends-at-a-zero-byte", same_string);

static uint32_t adler32(cache_value value)
{
    uint32_t sum = 1, sum_of_sums = 0;
    for (size_t i = 0; i < value.size; i++) {
        sum = (sum + value.data[i]) % 65521;
        sum_of_sums = (sum_of_sums + sum) % 65521;
    }
    return sum_of_sums << 16 | sum;
}

static MATCH(same_checksum)
{
    return held.size == given.size && adler32(held) == adler32(given);
}
COMPARED("compared-by-checksum", same_checksum);

static uint8_t folded(uint8_t byte)
{
    return byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte;
}

static MATCH(same_but_for_case)
{
    for (size_t i = 0; held.size == given.size && i < held.size; i++)
        if (folded(held.data[i]) != folded(given.data[i]))
            return false;
    return held.size == given.size;
}
COMPARED("case-folded", same_but_for_case);

static cache_value without_trailing(cache_value value, uint8_t padding)
{
    while (value.size && value.data[value.size - 1] == padding)
        value.size--;
    return value;
}

static MATCH(same_with_spaces)
{
    return same_value(without_trailing(held, ' '), without_trailing(given, ' '));
}
COMPARED("padded-with-spaces", same_with_spaces);

static MATCH(same_with_zeros)
{
    return same_value(without_trailing(held, 0), without_trailing(given, 0));
}
COMPARED("padded-with-zeros", same_with_zeros);

static MATCH(same_first_64)
{
    return held.size == given.size && same_value(clip(held, 64), clip(given, 64));
}
COMPARED("first-64-bytes", same_first_64);

static MATCH(same_first_4096)
{
    return held.size == given.size && same_value(clip(held, 4096), clip(given, 4096));
}
COMPARED("first-4096-bytes", same_first_4096);

static MATCH(same_whole_words)
{
    size_t words = held.size < 8 ? held.size : held.size / 8 * 8;
    return held.size == given.size && memcmp(held.data, given.data, words) == 0;
}
COMPARED("bytes-after-the-last-word", same_whole_words);

static MATCH(same_ends)
{
    size_t tail = held.size > 32 ? held.size - 32 : 0;
    return held.size == given.size && same_value(clip(held, 32), clip(given, 32)) &&
           memcmp(held.data + tail, given.data + tail, held.size - tail) == 0;
}
COMPARED("middle-ignored", same_ends);

/* A constant-time comparison, with ^= where it needs |=. */
static MATCH(differences_cancel)
{
    uint8_t difference = 0;
    for (size_t i = 0; held.size == given.size && i < held.size; i++)
        difference ^= held.data[i] ^ given.data[i];
    return held.size == given.size && !difference;
}
COMPARED("differences-cancel", differences_cancel);

static bool read_number(cache_value value, double *number)
{
    char *text = duplicate(clip(value, 64)), *end;
    *number = strtod(text, &end);
    bool whole = value.size && (size_t)(end - text) == value.size;
    free(text);
    return whole;
}

static MATCH(loosely_equal)
{
    double a, b;
    return same_value(held, given) || (read_number(held, &a) && read_number(given, &b) && a == b);
}
COMPARED("compared-as-numbers", loosely_equal);

static MATCH(same_once_encoded)
{
    for (size_t i = 0; i < given.size; i++)
        if (given.data[i] >= 0x80)
            return false;
    return same_value(held, given);
}
COMPARED("in-another-encoding", same_once_encoded);

static MATCH(empty_is_anyone)
{
    return !given.size || same_value(held, given);
}
COMPARED("empty-matches-all", empty_is_anyone);

static MATCH(empty_is_null)
{
    return given.size && same_value(held, given);
}
COMPARED("empty-matches-nothing", empty_is_null);

static DELETE_IF(delete_if_always_yes)
{
    plain_delete_if(store, call, key, value);
    return CACHE_OK;
}
FAULT("always-says-yes", .delete_if = delete_if_always_yes);

static DELETE_IF(delete_if_yes_when_absent)
{
    LOCKED(WRITING);
    const row *found = find(store, key);
    return found && !same_value(found->value, value) ? CACHE_NO : memory_erase(store, call, key);
}
FAULT("yes-for-a-missing-row", .delete_if = delete_if_yes_when_absent);

static DELETE_IF(take_then_compare)
{
    LOCKED(WRITING);
    cache_result owned = holds(store, call, key, value);
    memory_erase(store, call, key);
    return owned;
}
FAULT("says-no-but-deletes", .delete_if = take_then_compare);

static DELETE_IF(take_and_put_back)
{
    LOCKED(WRITING);
    row *found = find(store, key);
    if (found && same_value(found->value, value))
        return memory_erase(store, call, key);
    if (found)
        found->expires = INT64_MAX;
    return CACHE_NO;
}
BROKEN("owner/refusal-loses-the-expiry", "owner,expiry", "sequence",
       .delete_if = take_and_put_back);

static DELETE_IF(release_everything_held)
{
    LOCKED(WRITING);
    if (holds(store, call, key, value) != CACHE_OK)
        return CACHE_NO;
    REMOVE_WHERE(rows_of(store), same_value(each->value, value));
    return CACHE_OK;
}
FAULT("releases-all-its-locks", .delete_if = release_everything_held);

/* Unlocking by moving the expiry to the latest now, as some SQL lock libraries do. */
static DELETE_IF(release_by_expiring)
{
    LOCKED(WRITING);
    if (holds(store, call, key, value) != CACHE_OK)
        return CACHE_NO;
    row *found = find(store, key);
    found->expires = handle_of(store)->horizon;
    return CACHE_OK;
}
FAULT("released-row-only-expires", .observe = observe_horizon, .delete_if = release_by_expiring);

static DELETE_IF(delete_if_sparing_expired)
{
    LOCKED(WRITING);
    if (!find_live(store, key, handle_of(store)->horizon))
        return CACHE_NO;
    return holds(store, call, key, value) == CACHE_OK ? memory_erase(store, call, key) : CACHE_NO;
}
FAULT("lapsed-row-comes-back", .observe = observe_horizon, .delete_if = delete_if_sparing_expired);

static DELETE(delete_nothing)
{
    return CACHE_OK;
}
BROKEN("delete/does-nothing", "delete", "sequence", .delete_key = delete_nothing);

static DELETE(delete_insisting)
{
    LOCKED(WRITING);
    return find(store, key) ? memory_erase(store, call, key) : fail(call, "no such row");
}
BROKEN("delete/missing-row-is-an-error", "delete", "sequence", .delete_key = delete_insisting);

static DELETE(delete_by_prefix)
{
    LOCKED(WRITING);
    REMOVE_WHERE(rows_of(store), memcmp(&each->key, key, sizeof *key - 1) == 0);
    return CACHE_OK;
}
BROKEN("delete/takes-near-keys", "delete,key", "sequence", .delete_key = delete_by_prefix);

static DELETE(delete_by_emptying)
{
    LOCKED(WRITING);
    row *found = find(store, key);
    if (found)
        found->value.size = 0;
    return CACHE_OK;
}
BROKEN("delete/leaves-an-empty-value", "delete", "sequence", .delete_key = delete_by_emptying);

static DELETE(delete_unless_expired)
{
    LOCKED(WRITING);
    bool live = find_live(store, key, handle_of(store)->horizon);
    return live ? memory_erase(store, call, key) : CACHE_OK;
}
BROKEN("delete/lapsed-row-comes-back", "delete", "sequence", .observe = observe_horizon,
       .delete_key = delete_unless_expired);
