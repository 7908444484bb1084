/* Time as a number: off by one, rounded, or too wide for where it is put. */
#include "bases/clocks.h"
#include "bases/memory.h"

#include <inttypes.h>

#define FAULT(name, promises, ...) BROKEN("time/" name, promises, "sequence", __VA_ARGS__)

static cache_time one_more(cache_time time)
{
    return time + 1;
}
FAULT("live-at-its-expiry", "expiry", .expiry = one_more);

static cache_time one_less(cache_time time)
{
    return time - 1;
}
FAULT("dead-a-millisecond-early", "expiry", .expiry = one_less);

static ADD(add_a_moment_ago)
{
    return plain_add(store, call, key, value, expires, now - 1);
}
FAULT("add-blocked-at-the-expiry", "add", .add = add_a_moment_ago);

static ADD(add_a_moment_ahead)
{
    return plain_add(store, call, key, value, expires, now + 1);
}
FAULT("add-wins-a-millisecond-early", "add", .add = add_a_moment_ahead);

FAULT("seconds-rounded-down", "expiry", .expiry = down_to_a_second);
FAULT("seconds-rounded-up", "expiry", .expiry = up_to_a_second);
FAULT("now-in-whole-seconds", "expiry", .now = down_to_a_second);
FAULT("signed-32-bit-seconds", "expiry", .expiry = in_32_bits_of_seconds);

static cache_time until_2106(cache_time time)
{
    return (uint32_t)(time / SECOND) * SECOND + time % SECOND;
}
FAULT("unsigned-32-bit-seconds", "expiry", .expiry = until_2106);

static cache_time in_42_bits(cache_time time)
{
    return time & ((INT64_C(1) << 42) - 1);
}
FAULT("packed-into-42-bits", "expiry", .expiry = in_42_bits);

static cache_time to_12_digits(cache_time time)
{
    char text[32];
    snprintf(text, sizeof text, "%.12g", (double)time);
    return (cache_time)strtod(text, NULL);
}
FAULT("printed-to-12-digits", "expiry", .expiry = to_12_digits);

static GET(get_by_32_bit_difference)
{
    LOCKED(READING);
    const row *found = find(store, key);
    return found && (int32_t)(found->expires - now) > 0 ? deliver(sink, found->value) : CACHE_NO;
}
FAULT("32-bit-difference", "expiry", .get = get_by_32_bit_difference);

/* Wrong only where the two have different numbers of digits. */
static GET(get_comparing_text)
{
    LOCKED(READING);
    const row *found = find(store, key);
    char expires_text[24], now_text[24];
    snprintf(expires_text, sizeof expires_text, "%" PRId64, found ? found->expires : 0);
    snprintf(now_text, sizeof now_text, "%" PRId64, now);
    return found && strcmp(now_text, expires_text) < 0 ? deliver(sink, found->value) : CACHE_NO;
}
FAULT("compared-as-text", "expiry,set", .get = get_comparing_text);

/* The rest turn add's expiry into a time to live, and get that wrong. */
typedef struct ttl_rule {
    int64_t (*convert)(int64_t ttl);
} ttl_rule;

static ADD(add_by_ttl)
{
    const ttl_rule *rule = self.detail;
    return plain_add(store, call, key, value, now + rule->convert(expires - now), now);
}

#define TTL_FAULT(name, rule) \
    FAULT(name, "add,expiry", .add = add_by_ttl, .detail = &(const ttl_rule){rule})

static int64_t signed_32_bits(int64_t ttl)
{
    return (int32_t)ttl;
}
TTL_FAULT("ttl-in-signed-32-bits", signed_32_bits);

static int64_t unsigned_32_bits(int64_t ttl)
{
    return (uint32_t)ttl;
}
TTL_FAULT("ttl-in-unsigned-32-bits", unsigned_32_bits);

static int64_t a_date_in_1970(int64_t ttl)
{
    return ttl > 30 * DAY ? 0 : ttl;
}
TTL_FAULT("30-days-read-as-a-date", a_date_in_1970);

static int64_t zero_seconds_is_forever(int64_t ttl)
{
    return ttl < SECOND ? 100000 * DAY : ttl;
}
TTL_FAULT("under-a-second-is-forever", zero_seconds_is_forever);

static int64_t at_least_a_second(int64_t ttl)
{
    return ttl < SECOND ? SECOND : ttl;
}
TTL_FAULT("ttl-of-at-least-a-second", at_least_a_second);

static int64_t at_most_five_years(int64_t ttl)
{
    return ttl < 1825 * DAY ? ttl : 1825 * DAY;
}
TTL_FAULT("ttl-of-at-most-five-years", at_most_five_years);

static int64_t through_a_float(int64_t ttl)
{
    return (int64_t)(float)ttl;
}
TTL_FAULT("ttl-in-a-float", through_a_float);

TTL_FAULT("ttl-in-whole-seconds", up_to_a_second);
