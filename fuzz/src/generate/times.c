/* Expiries where a store may round, overflow, or take a lifetime for something else. */
#include "generate/draft.h"

static int64_t draw_nudge(fuzz_draft *d)
{
    static const int64_t nudges[] = {0, 0, -1, 1};
    return DRAW_FROM(d, nudges);
}

static int64_t draw_round_lifetime(fuzz_draft *d)
{
    static const int64_t lifetimes[] = {CT_SECOND,     2 * CT_SECOND, 10 * CT_SECOND, CT_MINUTE,
                                        5 * CT_MINUTE, CT_HOUR,       CT_DAY,         30 * CT_DAY,
                                        31 * CT_DAY,   CT_YEAR,       10 * CT_YEAR,   70 * CT_YEAR};
    int64_t lifetime = DRAW_FROM(d, lifetimes);
    return lifetime + draw_nudge(d);
}

static cache_time draw_date(fuzz_draft *d)
{
    static const cache_time dates[] = {
        CT_FIRST_TIME,
        CT_SECOND,
        INT32_MAX,
        999999999999,                   /* the last with 12 digits */
        (INT64_C(1) << 31) * CT_SECOND, /* 2038 */
        INT64_C(1) << 41,
        (INT64_C(1) << 32) * CT_SECOND,
        INT64_C(1) << 42,
        CT_LAST_TIME,
    };
    cache_time date = DRAW_FROM(d, dates);
    return date + draw_nudge(d);
}

static int64_t draw_unbounded(fuzz_draft *d, const fuzz_slot *slot)
{
    int64_t into_the_second = (d->terms->origin + d->now) % CT_SECOND;
    bool awaited = d->terms->clock == FUZZ_AWAITED;
    switch (draw_kind(d, d->style.muted_times)) {
    case 0:
        return d->now + 1 + draw_byte(d) * (awaited ? 1 : 13);
    case 1:
        return d->now + 1 + draw_below(d, awaited ? 16 : 4);
    case 2:
        return d->now + draw_round_lifetime(d);
    case 3:
        return d->now + draw_near_a_power(d, 41);
    case 4:
        return (draw_below(d, 2) ? draw_slot(d) : slot)->expires + draw_nudge(d);
    case 5:
        return d->now - into_the_second + CT_SECOND + draw_nudge(d);
    case 6:
        return d->now - draw_near_a_power(d, 12);
    default:
        return draw_date(d) - d->terms->origin;
    }
}

int64_t ct_draw_expiry(fuzz_draft *d, const fuzz_slot *slot)
{
    cache_time expires = d->terms->origin + draw_unbounded(d, slot);
    return CT_CLAMP(expires, CT_FIRST_TIME, CT_LAST_TIME) - d->terms->origin;
}
