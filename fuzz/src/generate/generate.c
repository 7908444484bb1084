#include "generate/draft.h"
#include "run/clock.h"

enum {
    LONGEST_INPUT = 8 * CT_KIB,
    HUGE_EVERY = 499,                    /* a prime, so that workers take turns */
    MOST_STEPS = FUZZ_STEP_LIMIT / 2 - 1 /* so that two programs can be joined */
};

fuzz_terms ct_fuzz_terms_of(const ct_case *t)
{
    fuzz_terms terms = {
        .flags = t->traits->flags,
        .max_value = ct_max_value(t),
        .capacity = ct_capacity(t),
        .grain = t->traits->clock_grain_ms,
        .clock = !ct_claims(t, CACHE_OWN_CLOCK) ? FUZZ_INJECTED
                 : ct_clock_jumps(t)            ? FUZZ_DRIVEN
                                                : FUZZ_AWAITED,
        .origin = t->stage->origin,
        .calls = 200,
        .bytes = 80 * CT_KIB,
        .wait_ms = 20,
    };
    for (int method = 0; method < CT_METHOD_COUNT; method++)
        terms.has[method] = ct_has(t, method);
    return terms;
}

static fuzz_theme draw_theme(fuzz_draft *d)
{
    unsigned byte = draw_byte(d);
    if (d->terms->bytes >= FUZZ_HUGE_BUDGET)
        return FUZZ_LARGE_VALUES;
    return byte < 190   ? FUZZ_EVERYDAY
           : byte < 230 ? FUZZ_FAR_TIMES
           : byte < 245 ? FUZZ_TWO_SPACES
           : byte < 252 ? FUZZ_CROWDS
           : byte < 254 ? FUZZ_LARGE_VALUES
                        : FUZZ_OVERLAPS;
}

static fuzz_style draw_style(fuzz_draft *d)
{
    static const unsigned slot_counts[] = {2, 1, 4, 2, 8, 1, 4, FUZZ_SLOTS};
    fuzz_style style = {.theme = draw_theme(d)};
    style.muted_moves = draw_below(d, 1 << 16);
    style.muted_keys = draw_byte(d);
    style.muted_values = draw_byte(d);
    style.muted_times = draw_byte(d);
    unsigned byte = draw_byte(d);
    style.slot_count = slot_counts[byte % 8];
    style.tight = byte / 8 % 4 == 3;
    style.patient = byte / 32 == 7;
    return style;
}

bool ct_draft_add(fuzz_draft *d, fuzz_step step)
{
    step.calls = CT_MIN(CT_MAX(step.calls, 1), d->calls_left);
    if (step.calls > 1 && step.value.size > 0)
        step.calls = CT_MIN(step.calls, d->bytes_left / step.value.size);
    if (step.calls == 0 || step.value.size > d->bytes_left || d->program->count == MOST_STEPS ||
        (fuzz_step_is_call(&step) && !d->terms->has[step.action]))
        return false;

    d->calls_left -= step.calls;
    d->bytes_left -= step.calls * step.value.size;
    d->is_open[d->route] = fuzz_step_is_call(&step);
    step.route = (uint8_t)d->route;
    step.at = d->now;
    step.tight = d->style.tight && fuzz_step_is_call(&step);
    step.patient = d->style.patient && fuzz_step_is_call(&step);
    d->program->steps[d->program->count++] = step;
    return true;
}

static int64_t horizon(const fuzz_draft *d)
{
    bool far = d->style.theme == FUZZ_FAR_TIMES;
    switch (d->terms->clock) {
    case FUZZ_INJECTED:
        return far ? CT_LAST_TIME - 2 - d->terms->origin : d->now + 2 * CT_HOUR;
    case FUZZ_DRIVEN: /* it never comes back, and later programs need the years before 2038 */
        return far ? 70 * CT_DAY : 6 * CT_HOUR;
    default:
        return far ? d->terms->wait_ms : CT_MIN(d->terms->wait_ms, 20);
    }
}

bool ct_draft_move_to(fuzz_draft *d, int64_t time)
{
    /* Rows that expire before the latest now have lapsed, and little can be asked of them. */
    int64_t earliest = d->now - (d->terms->clock == FUZZ_INJECTED ? 2 * CT_SECOND : 0);
    if (time < earliest || time > horizon(d))
        return false;
    d->now = time;
    return true;
}

void ct_fuzz_decode(const fuzz_terms *terms, const uint8_t *bytes, size_t size,
                    fuzz_program *program)
{
    fuzz_draft d = {
        .next = bytes,
        .end = bytes + size,
        .terms = terms,
        .program = program,
        .calls_left = terms->calls,
        .bytes_left = terms->bytes,
        .is_open = {[FUZZ_FIRST_HANDLE] = true},
    };
    d.style = draw_style(&d);
    for (unsigned i = 0; i < d.style.slot_count; i++)
        d.slots[i] = (fuzz_slot){.key = ct_plain_key(i), .value = ct_bytes("a", 1)};

    program->count = 0;
    while (d.next < d.end && d.calls_left > FUZZ_SLOTS && program->count < MOST_STEPS - FUZZ_SLOTS)
        ct_draft_make_a_move(&d);
    for (unsigned i = 0; i < d.style.slot_count; i++)
        ct_draft_add(&d, (fuzz_step){CT_GET, .key = d.slots[i].key});
}

void ct_fuzz_generate(fuzz_terms terms, uint64_t seed, uint64_t number, fuzz_program *program)
{
    ct_random random = {ct_hash((uint64_t[]){seed, number}, 2 * sizeof seed)};
    uint64_t growth = CT_MIN(number, 700);
    terms.calls = (uint32_t)(200 + 70 * growth);
    terms.bytes = (uint32_t)CT_MIN(256 * CT_KIB * (1 + growth), 5 * CT_MIB / 2);
    if (number % HUGE_EVERY == HUGE_EVERY / 2)
        terms.bytes = 2 * FUZZ_HUGE_BUDGET;
    terms.wait_ms = CT_MIN(terms.grain + 300, 3 * CT_SECOND);

    uint64_t words[LONGEST_INPUT / sizeof(uint64_t)] = {0};
    size_t count = 8 + ct_random_below(&random, CT_MIN(32 + 8 * growth, CT_COUNT(words) - 8));
    for (size_t i = 0; i < count; i++)
        words[i] = ct_random_next(&random);
    ct_fuzz_decode(&terms, (const uint8_t *)words, count * sizeof *words, program);
}
