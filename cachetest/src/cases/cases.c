#include "cases/cases.h"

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

void ct_approach(ct_case *t, cache_time expires)
{
    /* A clock that runs on has to be given time for the call. */
    int64_t margin = !ct_claims(t, CACHE_OWN_CLOCK) ? 1 : ct_clock_jumps(t) ? 3 : 10;
    ct_move_to(t, CT_MAX(expires - margin, ct_now(t)));
}

void ct_expect_until(ct_case *t, cache_key key, ct_value value, cache_time expires)
{
    if (!ct_can_reach(t, ct_dead_by(t, expires))) {
        expect_hit(t, key, value);
        return;
    }
    /* On a busy machine, a clock that runs on may pass the expiry before the last look. */
    if (ct_claims(t, CACHE_OWN_CLOCK)) {
        ct_move_to(t, CT_MAX(expires - CT_SECOND, ct_now(t)));
        expect_hit(t, key, value);
    }
    ct_approach(t, expires);
    expect_hit(t, key, value);
    outlive(t, expires);
    expect_miss(t, key);
}

void ct_need_injected_clock(ct_case *t)
{
    ct_need(t, !ct_claims(t, CACHE_OWN_CLOCK), "the store keeps its own clock");
}

size_t ct_rows_up_to(const ct_case *t, size_t wanted)
{
    return (size_t)CT_MIN(wanted, ct_capacity(t));
}

void ct_bustle(ct_case *t)
{
    for (uint64_t i = 0; i < 300 && (i < 3 || ct_within(t, 100)); i++) {
        cache_key passer_by = ct_plain_key(1000 + i);
        try_get(t, passer_by);
        if (ct_capacity(t) > 2)
            try_set(t, passer_by, "x", later(t));
        expect_delete(t, passer_by);
    }
    if (ct_has(t, CT_PRUNE))
        expect_prune(t);
}

void ct_wander(ct_case *t, size_t key_count)
{
    static const ct_method mix[] = {CT_GET, CT_GET, CT_GET,    CT_SET,       CT_SET,
                                    CT_ADD, CT_ADD, CT_DELETE, CT_DELETE_IF, CT_DELETE_IF};
    ct_random *random = &t->random;
    if (ct_clock_jumps(t) && ct_random_below(random, 4 * key_count) == 0)
        ct_move_to(t, after(t, (int64_t)ct_random_below(random, 2 * CT_SECOND)));

    ct_method method = mix[ct_random_below(random, CT_COUNT(mix))];
    if (ct_random_below(random, 16 * key_count) == 0)
        method = CT_PRUNE;
    if (!ct_has(t, method))
        method = CT_GET;

    cache_key key = ct_plain_key(ct_random_below(random, key_count));
    ct_value value = ct_numbered_value(ct_random_below(random, 3));
    cache_time expires = after(t, 1 + (int64_t)ct_random_below(random, 5 * CT_SECOND));
    ct_judged_call(t, method, &key, ct_method_takes_value(method) ? &value : NULL,
                   ct_method_takes_expiry(method) ? expires : 0);
}
