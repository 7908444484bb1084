#include "suite/cases.h"

#include "execute/calls.h"
#include "execute/stand_ins.h"

#include <stdarg.h>

enum {
    A_SWEEPERS_NAP_MS = 110
};

const ct_value ct_awkward_values[] = {
    BYTES("a\0b\xff"),
    BYTES("\0"),
    BYTES("\0a"),
    BYTES("a\0"),
    BYTES("\0\0\0\0\0\0\0\0"),
    BYTES("\xff\xff\xff\xff\xff\xff\xff\xff"),
    BYTES(" "),
    BYTES(" a "),
    BYTES("\ta\t"),
    BYTES("a\n"),
    BYTES("\na"),
    BYTES("a\r\nb\r\n"),
    BYTES("MiXeD"),
    BYTES("0"),
    BYTES("007"),
    BYTES("-0"),
    BYTES("+1"),
    BYTES("1.50"),
    BYTES("1e3"),
    BYTES("0x10"),
    BYTES("9007199254740993"),
    BYTES("99999999999999999999"),
    BYTES("NaN"),
    BYTES("null"),
    BYTES("NULL"),
    BYTES("nil"),
    BYTES("None"),
    BYTES("undefined"),
    BYTES("false"),
    BYTES("true"),
    BYTES("b:0;"),
    BYTES("N;"),
    BYTES("\"\""),
    BYTES("\"a\""),
    BYTES("[]"),
    BYTES("{ \"b\": 1, \"a\": 2.0 }"),
    BYTES(":base64:YQ=="),
    BYTES("YQ=="),
    BYTES("it's"),
    BYTES("'; --"),
    BYTES("\\"),
    BYTES("\\x41\\0\\n"),
    BYTES("%s%n%41"),
    BYTES("&amp;<a>"),
    BYTES("a,b;c|d:e=f"),
    BYTES("1234567890123:a"),
    BYTES("\r\nEND\r\n"),
    BYTES("$-1\r\n"),
    BYTES("-ERR a\r\n"),
    BYTES("\x1a\x04\x1b\x7f"),
    BYTES("\x80"),
    BYTES("\xc3\x28"),
    BYTES("\xed\xa0\x80"),
    BYTES("\xef\xbb\xbf\x61"),
    BYTES("\xf0\x9f\x94\x92"),
    BYTES("e\xcc\x81"),
    BYTES("\x1f\x8b\x08\0"),
    BYTES("\x78\x9c\x03\0"),
    BYTES("\x80\x04N."),
    BYTES("\xde\xad\xbe\xef"),
    BYTES("__deleted__"),
};
const size_t ct_awkward_value_count = CT_COUNT(ct_awkward_values);

static ct_step step_of(ct_case *t, ct_operation op, const cache_key *key, const ct_value *value,
                       cache_time expires)
{
    ct_step step = t->manner;
    step.at = ct_expires_ahead(op) ? CT_MIN(ct_now(t), expires - 1) : ct_now(t);
    step.key = key ? *key : step.key;
    step.value = value ? *value : step.value;
    step.expires = expires;
    ct_step_become(&step, op);
    return step;
}

cache_result ct_judged_call(ct_case *t, ct_operation method, const cache_key *key,
                            const ct_value *value, cache_time expires)
{
    const ct_step step = step_of(t, method, key, value, expires);
    return ct_run_step(t, &step)->result;
}

void ct_expect(ct_case *t, ct_operation method, const cache_key *key, const ct_value *value,
               cache_time expires, cache_result expected)
{
    const ct_step step = step_of(t, method, key, value, expires);
    bool audits = t->shared->settings.audit && !ct_uses_stand_ins(t);
    const ct_row before = audits ? ct_oracle_entry(&t->oracle, &step)->row : (ct_row){0};
    const ct_call *call = ct_run_step(t, &step);
    if (!audits)
        return;
    ct_op op = ct_call_op(call, t->traits);
    if (!ct_model_allows(before, op, expected) ||
        ct_model_allows(before, op, expected == CACHE_OK ? CACHE_NO : CACHE_OK) ||
        (value && ct_is_on_a_value(method) && ct_digest_of(value).id != call->seen.id))
        ct_fail(t, CT_NO_VIOLATION, "the case expects of %s something other than the model demands",
                ct_operation_name(method));
}

void ct_expect_total(ct_case *t, cache_key key, int64_t by, cache_time expires, int64_t total)
{
    ct_step step = step_of(t, CT_INCREMENT, &key, NULL, expires);
    step.by = by;
    const ct_call *call = ct_run_step(t, &step);
    if (t->shared->settings.audit && call->total != total)
        ct_fail(t, CT_NO_VIOLATION, "the case expects another total than the model demands");
}

void ct_expect_renewals(ct_case *t, cache_key key, ct_value value, cache_time expires,
                        cache_result expected)
{
    for (ct_operation method = CT_EXTEND; method <= CT_TOUCH; method++) {
        if (ct_has(t, method))
            expect(t, method, key, value, expires, expected);
    }
}

void ct_event_step(ct_case *t, ct_operation op, const char *text, cache_time time)
{
    const ct_value value = ct_text(text ? text : "");
    const ct_step step = step_of(t, op, NULL, &value, time);
    ct_run_step(t, &step);
}

void ct_note(ct_case *t, const char *format, ...)
{
    char text[CT_VALUE_HEAD + 1];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    ct_event_step(t, CT_NOTE, text, 0);
}

void ct_close_all(ct_case *t)
{
    for (unsigned handle = CT_HANDLES; handle-- > 0;)
        ct_close(t, handle);
}

void ct_approach(ct_case *t, cache_time expires)
{
    /* A clock that runs on has to be given time for the call. */
    int64_t margin = !ct_claims(t, CACHE_OWN_CLOCK) ? 1 : ct_clock_jumps(t) ? 3 : 10;
    ct_move_to(t, CT_MAX(expires - ct_may_die_early(t) - margin, ct_now(t)));
}

void ct_expect_until(ct_case *t, cache_key key, ct_value value, cache_time expires)
{
    if (!ct_can_reach(t, ct_dead_by(t, expires))) {
        expect_hit(t, key, value);
        return;
    }
    /* On a busy machine, a clock that runs on may pass the expiry before the last look. */
    if (ct_claims(t, CACHE_OWN_CLOCK)) {
        ct_move_to(t, CT_MAX(expires - ct_may_die_early(t) - CT_SECOND, ct_now(t)));
        expect_hit(t, key, value);
    }
    ct_approach(t, expires);
    expect_hit(t, key, value);
    outlive(t, expires);
    expect_miss(t, key);
}

void ct_try_each_lifetime(ct_case *t, void (*trial)(ct_case *t, int64_t lifetime))
{
    /* Each is just past a place where a lifetime has been cut, wrapped or read as a date. */
    static const int64_t lifetimes[] = {
        1,
        400,
        999,
        1001,
        1500,
        66 * CT_SECOND,
        CT_HOUR,
        19 * CT_HOUR + 1,
        25 * CT_DAY + 1,
        30 * CT_DAY,
        31 * CT_DAY,
        50 * CT_DAY + 7,
        CT_YEAR + CT_DAY,
        69 * CT_YEAR,
    };
    for (size_t i = 0; i < CT_COUNT(lifetimes); i++) {
        ct_scene(t);
        t->history->origin = ct_now(t);
        if (ct_clock_jumps(t) || lifetimes[i] < 500 || lifetimes[i] > CT_MINUTE)
            trial(t, lifetimes[i]);
    }
}

void ct_need_injected_clock(ct_case *t)
{
    ct_need(t, !ct_claims(t, CACHE_OWN_CLOCK), "the store keeps its own clock");
}

size_t ct_rows_up_to(const ct_case *t, size_t wanted)
{
    return (size_t)CT_MIN(wanted, ct_capacity(t));
}

uint32_t ct_need_refills(ct_case *t)
{
    ct_need(t, t->traits->capacity > 0, "the store claims no capacity");
    ct_need(t, t->traits->capacity <= ct_calls(t, 200, 1000, 20000),
            "its capacity is too large to be filled again and again");
    return (uint32_t)t->traits->capacity;
}

void ct_bustle(ct_case *t)
{
    for (uint64_t i = 0; i < ct_calls(t, 3, 300, 300) && ct_in_time(t); i++) {
        cache_key passer_by = ct_plain_key(1000 + i);
        try_get(t, passer_by);
        if (ct_capacity(t) > 2)
            try_set(t, passer_by, "x", later(t));
        expect_delete(t, passer_by);
    }
    if (ct_has(t, CT_PRUNE))
        expect_prune(t);
    if (ct_depth_of(t) == CT_QUICK || ct_claims(t, CACHE_OWN_CLOCK) ||
        t->shared->settings.out_of_process)
        return;
    ct_need_client(t, CT_FIRST_THREAD);
    if (ct_pool_has_background_threads(&t->host->pool, CT_FIRST_THREAD))
        ct_pool_linger(&t->host->pool, A_SWEEPERS_NAP_MS);
}

/* Now and then an extra takes the method's place. A store with none draws nothing more. */
static ct_operation perhaps_an_extra(ct_case *t, ct_operation method, size_t key_count)
{
    for (ct_operation extra = CT_EXTEND; extra < CT_METHOD_COUNT; extra++) {
        /* A counter has a key of its own, for which a bounded store's case leaves no place. */
        bool fits = extra != CT_INCREMENT || ct_capacity(t) == UINT64_MAX;
        if (ct_has(t, extra) && fits && ct_pick(t, extra == CT_CLEAR ? 32 * key_count : 12) == 0)
            return extra;
    }
    return method;
}

void ct_wander(ct_case *t, size_t key_count)
{
    static const ct_operation mix[] = {CT_GET, CT_GET, CT_GET,    CT_SET,       CT_SET,
                                       CT_ADD, CT_ADD, CT_DELETE, CT_DELETE_IF, CT_DELETE_IF};
    ct_random *random = &t->random;
    if (ct_clock_jumps(t) && ct_random_below(random, 4 * key_count) == 0)
        ct_move_to(t, after(t, (int64_t)ct_random_below(random, 2 * CT_SECOND)));

    ct_operation method = mix[ct_random_below(random, CT_COUNT(mix))];
    if (ct_random_below(random, 16 * key_count) == 0)
        method = CT_PRUNE;
    if (!ct_has(t, method))
        method = CT_GET;
    method = perhaps_an_extra(t, method, key_count);

    cache_key key =
        ct_plain_key(method == CT_INCREMENT ? UINT32_MAX : ct_random_below(random, key_count));
    ct_value value = ct_numbered_value(ct_random_below(random, 3));
    cache_time expires = after(t, 1 + (int64_t)ct_random_below(random, 5 * CT_SECOND));
    if (ct_claims(t, CACHE_FOREVER) && method != CT_INCREMENT && ct_pick(t, 16) == 0)
        expires = CACHE_NEVER;
    ct_step step = step_of(t, method, &key, &value, expires);
    step.by = method == CT_INCREMENT ? (int64_t)ct_pick(t, 5) - 2 : 0;
    ct_run_step(t, &step);
}
