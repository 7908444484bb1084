#include "execute/clock.h"
#include "generate/draft.h"

enum {
    LONGEST_INPUT = 8 * CT_KIB,
    HUGE_EVERY = 499, /* a prime, so that workers take turns */
    MOST_STEPS = 2047,
    CALLS_AMONG_OVERLAPS = 400 /* the checker judges most of them */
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
        .origin = t->history->origin,
        .calls = 200,
        .bytes = 80 * CT_KIB,
        .wait_ms = 20,
    };
    for (ct_operation method = 0; method < CT_METHOD_COUNT; method++)
        terms.has[method] = ct_has(t, method);
    return terms;
}

static fuzz_theme draw_theme(fuzz_draft *d)
{
    unsigned byte = draw_byte(d);
    if (d->terms->bytes >= FUZZ_HUGE_BUDGET)
        return FUZZ_LARGE_VALUES;
    if (d->terms->overlaps && byte < (d->terms->flags & (CACHE_SHARED | CACHE_DURABLE) ? 48 : 16))
        return FUZZ_OVERLAPS;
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
    style.muted_patterns = draw_below(d, 1 << 16);
    style.muted_keys = draw_byte(d);
    style.muted_values = draw_byte(d);
    style.muted_times = draw_byte(d);
    unsigned byte = draw_byte(d);
    style.slot_count = slot_counts[byte % 8];
    style.tight = byte / 8 % 4 == 3;
    style.patient = byte / 32 == 7;
    style.counts = d->terms->has[CT_INCREMENT] && style.muted_keys % 4 == 1;
    return style;
}

bool ct_fuzz_add(fuzz_draft *d, ct_step step)
{
    if (!ct_fuzz_suit_its_key(d, &step))
        return false;
    bool is_method = ct_is(step.op, CT_METHOD);
    uint32_t calls = CT_MIN(step.again + 1, d->calls_left);
    if (calls > 1 && step.value.size > 0)
        calls = CT_MIN(calls, d->bytes_left / step.value.size);
    if (calls == 0 || step.value.size > d->bytes_left || d->program->count == MOST_STEPS ||
        (is_method && !d->terms->has[step.op]))
        return false;

    d->calls_left -= calls;
    d->bytes_left -= calls * step.value.size;
    if (!step.client) {
        d->is_open[d->handle] = step.op != CT_CLOSE;
        step.handle = d->handle;
    }
    step.again = calls - 1;
    step.spread &= calls > 1;
    step.at = d->now;
    step.tight = d->style.tight && is_method;
    step.patient = d->style.patient && is_method;
    ct_program_add(d->program, step);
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

bool ct_fuzz_move_to(fuzz_draft *d, int64_t time)
{
    /* Rows that expire before the latest now have lapsed, and little can be asked of them. */
    int64_t earliest = d->now - (d->terms->clock == FUZZ_INJECTED ? 2 * CT_SECOND : 0);
    if (time < earliest || time > horizon(d))
        return false;
    d->now = time;
    return true;
}

void ct_fuzz_decode(const fuzz_terms *terms, const uint8_t *bytes, size_t size, ct_program *program)
{
    fuzz_draft d = {
        .next = bytes,
        .end = bytes + size,
        .terms = terms,
        .program = program,
        .calls_left = terms->calls,
        .bytes_left = terms->bytes,
    };
    d.style = draw_style(&d);
    for (unsigned i = 0; i < d.style.slot_count; i++)
        d.slots[i] = (fuzz_slot){.key = ct_plain_key(i), .value = ct_bytes("a", 1)};

    program->origin = program->count = 0;
    if (d.style.theme == FUZZ_TWO_SPACES) /* for a store that cuts names short */
        ct_program_add(program, (ct_step){CT_NAME_SPACES, .value = ct_text(CT_NAMES_ALIKE)});
    if (d.style.theme == FUZZ_OVERLAPS)
        d.calls_left = CT_MIN(d.calls_left, CALLS_AMONG_OVERLAPS);
    while (d.next < d.end && d.calls_left > FUZZ_SLOTS && program->count < MOST_STEPS - FUZZ_SLOTS)
        ct_fuzz_add_pattern(&d);
    for (unsigned i = 0; i < d.style.slot_count; i++)
        ct_fuzz_add(&d, (ct_step){CT_GET, .key = d.slots[i].key});
}

void ct_fuzz_generate(fuzz_terms terms, uint64_t seed, uint64_t number, ct_program *program)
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
