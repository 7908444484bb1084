#include "oracle/crowding.h"

#include "contract/driver.h"

typedef struct tally {
    uint64_t rows;
    bool has_large;
} tally;

static void count_if(tally *so_far, const ct_entry *entry, bool takes_a_place)
{
    so_far->rows += takes_a_place;
    so_far->has_large |= takes_a_place && entry->value.size > CT_SMALL_VALUE;
}

/* Capacity promises nothing once large values are among the rows. */
static bool fills(tally others, uint64_t capacity)
{
    return others.rows >= (others.has_large ? 1 : capacity);
}

static cache_time holds_its_place_until(const ct_entry *entry)
{
    return entry->unsure ? INT64_MAX : entry->deferred ? entry->live_until : entry->row.dead_by;
}

ct_crowding ct_crowding_of(const ct_space *space, const cache_traits *traits, const ct_step *write,
                           const ct_entry *own, cache_time now)
{
    bool is_large = write->value.size > CT_SMALL_VALUE;
    uint64_t capacity = ct_claimed_capacity(traits);
    if (capacity == UINT64_MAX || !ct_is(write->op, CT_TAKES_EXPIRY) ||
        (space->rows.keys.count <= capacity && !is_large && !space->had_large_value))
        return (ct_crowding){0};

    cache_time late_now = now - ct_lateness(CT_ALL_DEVIATIONS);
    tally live = {0, is_large}, late = live, any = live;
    for (size_t i = 0; i < space->rows.keys.count && !fills(live, capacity); i++) {
        const ct_entry *entry = &space->rows.entries[i];
        cache_time until = holds_its_place_until(entry);
        if (entry == own || !until)
            continue;
        count_if(&live, entry, now < until);
        count_if(&late, entry, late_now < until);
        count_if(&any, entry, true);
    }
    return (ct_crowding){fills(live, capacity), fills(late, capacity), fills(any, capacity)};
}
