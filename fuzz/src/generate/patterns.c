/* The patterns that programs are made of. Each adds a step, or a few that belong together. */
#include "generate/draft.h"

static ct_value draw_owner(fuzz_draft *d, ct_operation method, const fuzz_slot *slot)
{
    unsigned kind = draw_below(d, method == CT_EXTEND ? 8 : 4);
    return kind == 1                ? ct_draw_value(d, slot)
           : kind == 2 || kind == 3 ? ct_draw_look_alike(d, slot->value)
                                    : slot->value;
}

ct_step ct_draw_call(fuzz_draft *d, ct_operation method, const fuzz_slot *slot)
{
    if (!ct_is(method, CT_TAKES_KEY))
        return (ct_step){(uint8_t)method};
    ct_step step = {(uint8_t)method, .key = slot->key};
    if (ct_is(method, CT_TAKES_VALUE))
        step.value = ct_is(method, CT_FINDS) ? draw_owner(d, method, slot) : ct_draw_value(d, slot);
    if (!ct_is(method, CT_TAKES_EXPIRY))
        return step;
    step.expires = ct_draw_expiry(d, slot);
    if (ct_expires_ahead(method) && step.expires <= d->now)
        step.expires = d->now + CT_SECOND;
    if (d->terms->flags & CACHE_FOREVER && step.expires % 13 == 0)
        step.expires = CACHE_NEVER;
    return step;
}

static void repeat(ct_step *step, uint32_t calls)
{
    step->again = CT_MAX(calls, 1) - 1;
}

static bool make(fuzz_draft *d, ct_step step, fuzz_slot *slot)
{
    if (!ct_fuzz_add(d, step))
        return false;
    if (ct_is(step.op, CT_TAKES_EXPIRY)) {
        bool is_live = slot->expires > d->now;
        bool wins = (step.op == CT_SET || is_live == ct_is(step.op, CT_FINDS)) &&
                    step.value.size <= d->terms->max_value;
        int64_t expires = step.expires == CACHE_NEVER ? d->now + CT_YEAR : step.expires;
        slot->other_expires = wins ? slot->expires : expires;
        slot->expires = wins ? expires : slot->expires;
        if (wins && ct_is(step.op, CT_STORES))
            slot->value = step.value;
    } else if (step.op == CT_DELETE ||
               (step.op == CT_DELETE_IF && ct_same_value(&step.value, &slot->value))) {
        slot->other_expires = slot->expires;
        slot->expires = d->now;
    }
    return true;
}

static void call_on(fuzz_draft *d, ct_operation method, fuzz_slot *slot)
{
    /* A prune or a clear visits every row, in the model too, so crowds get few but their own. */
    if (ct_is(method, CT_EVERY_KEY) && d->style.theme == FUZZ_CROWDS && draw_below(d, 16) != 0)
        return;
    make(d, ct_draw_call(d, method, slot), slot);
}

ct_operation ct_draw_method(fuzz_draft *d)
{
    static const ct_operation methods[] = {CT_GET, CT_SET, CT_ADD,    CT_DELETE_IF,
                                           CT_GET, CT_SET, CT_DELETE, CT_ADD};
    return ct_draw_extra(d, DRAW_FROM(d, methods));
}

static void write_and_read(fuzz_draft *d)
{
    fuzz_slot *slot = draw_slot(d);
    call_on(d, draw_below(d, 2) ? CT_ADD : CT_SET, slot);
    call_on(d, CT_GET, slot);
}

static void read_all(fuzz_draft *d)
{
    for (unsigned i = 0; i < d->style.slot_count; i++)
        call_on(d, CT_GET, &d->slots[i]);
}

static void tick(fuzz_draft *d)
{
    static const int64_t lengths[] = {1, 1, 2, 10, 100, 999, CT_SECOND, CT_MINUTE, -1, -CT_SECOND};
    ct_fuzz_move_to(d, d->now + DRAW_FROM(d, lengths));
}

/* Calls at a row's last moment and at its end. A clock that runs on needs time for the call. */
static void probe_an_expiry(fuzz_draft *d)
{
    static const ct_operation probes[] = {CT_GET, CT_GET, CT_ADD, CT_PRUNE};
    bool injected = d->terms->clock == FUZZ_INJECTED;
    fuzz_slot *slot = draw_slot(d);
    unsigned choice = draw_byte(d);
    int64_t expires = choice % 4 == 3 ? slot->other_expires : slot->expires;
    if (choice / 4 % 4 != 0 && ct_fuzz_move_to(d, expires - (injected ? 1 : 3)))
        call_on(d, ct_draw_extra(d, DRAW_FROM(d, probes)), slot);
    if (choice / 16 % 4 != 0 && ct_fuzz_move_to(d, expires + (injected ? 0 : d->terms->grain + 3)))
        call_on(d, ct_draw_extra(d, DRAW_FROM(d, probes)), slot);
}

/* Only a look back in time can tell a row that is gone from one that has merely expired. */
static void add_in_the_past(fuzz_draft *d, ct_step step, int64_t time)
{
    int64_t now = d->now;
    if (d->terms->clock == FUZZ_INJECTED && time > now - 2 * CT_HOUR)
        d->now = CT_MIN(time, now);
    ct_fuzz_add(d, step);
    d->now = now;
}

static void look_back(fuzz_draft *d)
{
    const fuzz_slot *slot = draw_slot(d);
    int64_t expires = draw_below(d, 2) ? slot->other_expires : slot->expires;
    add_in_the_past(d, (ct_step){CT_GET, .key = slot->key}, expires - 1);
}

static void change_a_key(fuzz_draft *d)
{
    fuzz_slot *slot = draw_slot(d);
    slot->key = ct_draw_key(d);
    call_on(d, ct_draw_method(d), slot);
}

static void insist(fuzz_draft *d)
{
    fuzz_slot *slot = draw_slot(d);
    ct_step step = ct_draw_call(d, ct_draw_method(d), slot);
    repeat(&step, (uint32_t)draw_near_a_power(d, step.value.size > CT_SMALL_VALUE ? 1 : 5));
    make(d, step, slot);
}

static uint8_t twin_of(unsigned handle)
{
    return handle ? 0 : CT_SECOND_HANDLE;
}

static void change_handles(fuzz_draft *d)
{
    if (d->terms->flags & CACHE_SHARED && d->handle != CT_OTHER_SPACE_HANDLE)
        d->handle = twin_of(d->handle);
}

static void close_a_handle(fuzz_draft *d)
{
    bool twin_is_open = d->handle != CT_OTHER_SPACE_HANDLE && d->is_open[twin_of(d->handle)];
    /* Opening is slow. */
    if (draw_below(d, 4) == 0 && d->is_open[d->handle] &&
        (d->terms->flags & CACHE_DURABLE || twin_is_open))
        ct_fuzz_add(d, (ct_step){CT_CLOSE});
}

static void change_spaces(fuzz_draft *d)
{
    d->handle = d->handle == CT_OTHER_SPACE_HANDLE ? 0 : CT_OTHER_SPACE_HANDLE;
    if (d->terms->clock == FUZZ_INJECTED) {
        int64_t now = d->now;
        d->now = d->now_elsewhere;
        d->now_elsewhere = now;
    }
}

static uint32_t draw_crowd_size(fuzz_draft *d)
{
    uint64_t capacity = d->terms->capacity;
    if (capacity < d->terms->calls / 2) {
        const uint64_t sizes[] = {capacity, capacity, capacity - 1, capacity + 1, capacity / 2, 2};
        return (uint32_t)DRAW_FROM(d, sizes);
    }
    /* Most of the budget is kept for deleting and reading them. */
    static const unsigned halvings[] = {0, 0, 0, 1, 2, 3, 5, 7};
    uint32_t most = d->calls_left / 3 >> DRAW_FROM(d, halvings);
    return most - most / 8 * draw_below(d, 4);
}

/* One call on each of many keys, and then often a look at them all. */
static void call_on_a_crowd(fuzz_draft *d, ct_step step, fuzz_slot *slot)
{
    step.spread = true;
    if (!ct_is(step.op, CT_TAKES_KEY) || !make(d, step, slot))
        return;
    ct_step sequel = {CT_DELETE, .spread = true, .key = slot->key};
    repeat(&sequel, (step.again + 1) / 8 * 7);
    unsigned choice = draw_below(d, 4);
    if (choice == 1)
        ct_fuzz_add(d, sequel);
    if (choice == 2 && ct_fuzz_move_to(d, slot->expires))
        ct_fuzz_add(d, (ct_step){CT_PRUNE});
    if (choice == 3 && d->terms->has[CT_CLEAR] && draw_below(d, 2))
        ct_fuzz_add(d, (ct_step){CT_CLEAR});
    sequel.op = CT_GET;
    sequel.again = step.again;
    if (choice != 0)
        add_in_the_past(d, sequel, slot->expires - 1);
}

static void call_on_many_keys(fuzz_draft *d)
{
    fuzz_slot *slot = draw_slot(d);
    ct_step step = ct_draw_call(d, draw_below(d, 2) ? ct_draw_method(d) : CT_SET, slot);
    if (step.value.size > CT_SMALL_VALUE)
        step.value = ct_text("a");
    if (ct_is(step.op, CT_TAKES_EXPIRY) && step.expires <= d->now && draw_below(d, 4) != 0)
        step.expires = d->now + CT_MINUTE;
    repeat(&step, draw_crowd_size(d));
    call_on_a_crowd(d, step, slot);
}

/* Such a write is dear, so the calls that would show its fault follow it at once. */
static void write_a_large_value(fuzz_draft *d)
{
    fuzz_slot *slot = draw_slot(d);
    ct_step step = {draw_below(d, 4) ? CT_SET : CT_ADD, .expires = d->now + CT_MINUTE,
                    .key = slot->key, .value = ct_draw_large_value(d)};
    if (d->bytes_left >= FUZZ_HUGE_BUDGET && step.value.size > 32 * CT_KIB &&
        step.value.size < CT_MIB) {
        repeat(&step, FUZZ_HUGE_BUDGET / step.value.size);
        if (d->terms->capacity == UINT64_MAX || draw_below(d, 2)) {
            call_on_a_crowd(d, step, slot);
            return;
        }
        /* A bounded store must give back the bytes of each value that it replaces. */
        make(d, step, slot);
        call_on(d, CT_DELETE, slot);
        call_on_many_keys(d);
        return;
    }
    make(d, step, slot);
    close_a_handle(d);
    if (draw_below(d, 2))
        make(d,
             (ct_step){CT_DELETE_IF, .key = slot->key, .value = ct_draw_look_alike(d, step.value)},
             slot);
    call_on(d, CT_GET, slot);
    if (step.value.size > 64 * CT_KIB)
        make(d, (ct_step){CT_SET, .expires = step.expires, .key = slot->key}, slot);
}

static void play_the_theme(fuzz_draft *d)
{
    bool is_soon_full = d->terms->capacity <= 2 * CT_KIB;
    switch (d->style.theme) {
    case FUZZ_TWO_SPACES:
        change_spaces(d);
        break;
    case FUZZ_CROWDS:
        call_on_many_keys(d);
        break;
    case FUZZ_LARGE_VALUES:
        write_a_large_value(d);
        break;
    case FUZZ_OVERLAPS:
        if (d->terms->overlaps)
            ct_fuzz_overlap(d);
        break;
    default:
        if (is_soon_full && draw_below(d, 8) == 0)
            call_on_many_keys(d);
        else
            probe_an_expiry(d);
    }
}

static void call_an_extra(fuzz_draft *d)
{
    static const ct_operation extras[] = {CT_EXTEND, CT_TOUCH, CT_EXTEND, CT_TOUCH,
                                          CT_EXTEND, CT_TOUCH, CT_EXTEND, CT_CLEAR};
    fuzz_slot *slot = draw_slot(d);
    call_on(d, DRAW_FROM(d, extras), slot);
}

void ct_fuzz_add_pattern(fuzz_draft *d)
{
    /* The style may mute any of the first sixteen. */
    static const struct {
        void (*add)(fuzz_draft *d);
        ct_operation method; /* if add is NULL: one call of this */
    } patterns[] = {
        {NULL, CT_SET},
        {NULL, CT_ADD},
        {NULL, CT_ADD},
        {NULL, CT_DELETE},
        {NULL, CT_DELETE_IF},
        {NULL, CT_DELETE_IF},
        {NULL, CT_PRUNE},
        {tick},
        {look_back},
        {probe_an_expiry},
        {change_a_key},
        {change_a_key},
        {insist},
        {read_all},
        {change_handles},
        {close_a_handle},
        {NULL, CT_GET},
        {NULL, CT_GET},
        {write_and_read},
        {play_the_theme},
        {call_an_extra},
        {call_an_extra},
    };
    unsigned choice = draw_below(d, CT_COUNT(patterns) - (ct_fuzz_has_extras(d->terms) ? 0 : 2));
    ct_operation method = patterns[choice].method;
    if (d->style.muted_patterns >> choice & 1)
        return;
    if (patterns[choice].add)
        patterns[choice].add(d);
    else
        call_on(d, method, ct_is(method, CT_TAKES_KEY) ? draw_slot(d) : d->slots);
}
