/* The words that cases are written in. */
#ifndef CT_CASES_H
#define CT_CASES_H

#include "execute/clock.h"
#include "execute/runner.h"
#include "execute/spaces.h"
#include "search/budget.h"

#define KEY ct_plain_key(0)
#define OTHER_KEY ct_plain_key(1)

/* A string literal as a value, zero bytes and all. For tables. */
#define BYTES(literal)                                                                    \
    {                                                                                     \
        .size = sizeof(literal) - 1, .head_size = sizeof(literal) - 1, .head = "" literal \
    }

/* Wherever a value is wanted, a string will do. */
#define VALUE(v) _Generic((v), ct_value : same_value, default : ct_text)(v)

#define expect_set(t, key, v, expires) expect(t, CT_SET, key, VALUE(v), expires, CACHE_OK)
#define expect_add(t, key, v, expires, result) expect(t, CT_ADD, key, VALUE(v), expires, result)
#define expect_hit(t, key, v) expect(t, CT_GET, key, VALUE(v), 0, CACHE_OK)
#define expect_delete_if(t, key, v, result) expect(t, CT_DELETE_IF, key, VALUE(v), 0, result)

/* An extend or a touch, whichever is the case's variant. The value is the row's. */
#define expect_renewal(t, key, v, expires, result) \
    expect(t, (ct_operation)(t)->def->variant, key, VALUE(v), expires, result)

/* A row of a table of cases, for one that is about an extra method. That is its variant too. */
#define EXTRA(id, run, claim, hint, method)           \
    {                                                 \
        id, run, claim, hint, method, CT_WITH(method) \
    }

/* The row is there now and at its last moment, and then it is not. Moves the clock. */
#define expect_until(t, key, v, expires) ct_expect_until(t, key, VALUE(v), expires)

/* For calls that may lawfully go either way. The model still judges them. */
#define try_set(t, key, v, expires) try(t, CT_SET, key, VALUE(v), expires)
#define try_add(t, key, v, expires) try(t, CT_ADD, key, VALUE(v), expires)
#define try_delete_if(t, key, v) try(t, CT_DELETE_IF, key, VALUE(v), 0)

/*
 * Makes the call in the case's manner and at its time, and fails the case unless the answer is
 * lawful. Skips the case if the store lacks the method. What the method does not take may be NULL.
 */
cache_result ct_judged_call(ct_case *t, ct_operation method, const cache_key *key,
                            const ct_value *value, cache_time expires);

/*
 * The same, for a call whose answer the case spells out. The model is still the judge: a bounded
 * store may lawfully be full, and a real clock may move on. An audit holds the two together.
 */
void ct_expect(ct_case *t, ct_operation method, const cache_key *key, const ct_value *value,
               cache_time expires, cache_result expected);

void ct_expect_total(ct_case *t, cache_key key, int64_t by, cache_time expires, int64_t total);

/* Makes an extend and a touch, of those that the store has. */
void ct_expect_renewals(ct_case *t, cache_key key, ct_value value, cache_time expires,
                        cache_result expected);

/* Any other step, with its text or its time. */
void ct_event_step(ct_case *t, ct_operation op, const char *text, cache_time time);

/* Puts a line of at most CT_VALUE_HEAD characters between the calls of a report. */
void ct_note(ct_case *t, const char *format, ...) CT_PRINTF(2);

/* Later calls go through the handle. One with a client's number is that client's own. */
static inline void ct_use(ct_case *t, unsigned handle)
{
    t->manner.handle = (uint8_t)handle;
    t->manner.client = (uint8_t)(handle < CT_CLIENTS ? handle : 0);
}

/* The first process shares this one's time zone, and the second is far east of it. */
enum {
    CT_AT_HOME = CT_FIRST_PROCESS,
    CT_ABROAD
};

static inline void ct_open(ct_case *t)
{
    ct_open_handle(t, t->manner.handle, false);
}

static inline void ct_close(ct_case *t, unsigned handle)
{
    ct_run_step(t, &(ct_step){CT_CLOSE, .handle = (uint8_t)handle});
}

void ct_close_all(ct_case *t);

static inline ct_value same_value(ct_value value)
{
    return value;
}

static inline void expect(ct_case *t, ct_operation method, cache_key key, ct_value value,
                          cache_time expires, cache_result result)
{
    ct_expect(t, method, &key, &value, expires, result);
}

static inline void expect_miss(ct_case *t, cache_key key)
{
    ct_expect(t, CT_GET, &key, NULL, 0, CACHE_NO);
}

static inline void expect_delete(ct_case *t, cache_key key)
{
    ct_expect(t, CT_DELETE, &key, NULL, 0, CACHE_OK);
}

static inline void expect_prune(ct_case *t)
{
    ct_judged_call(t, CT_PRUNE, NULL, NULL, 0);
}

static inline void expect_clear(ct_case *t)
{
    ct_judged_call(t, CT_CLEAR, NULL, NULL, 0);
}

static inline cache_result try(ct_case *t, ct_operation method, cache_key key, ct_value value,
                               cache_time expires)
{
    return ct_judged_call(t, method, &key, &value, expires);
}

static inline cache_result try_get(ct_case *t, cache_key key)
{
    return ct_judged_call(t, CT_GET, &key, NULL, 0);
}

/* For a key that is free: add, where more can go wrong, if the store has it. */
static inline ct_operation a_write(const ct_case *t)
{
    return ct_has(t, CT_ADD) ? CT_ADD : CT_SET;
}

/* Opens the store first, so that a slow open cannot use up a short lifetime. */
static inline cache_time after(ct_case *t, int64_t length)
{
    ct_open(t);
    return ct_now(t) + length;
}

/* An expiry that the case can wait out, and one that it does not mean to. */
static inline cache_time soon(ct_case *t)
{
    return after(t, ct_moment(t));
}

static inline cache_time later(ct_case *t)
{
    return after(t, CT_HOUR + 2 * (int64_t)t->traits->clock_grain_ms);
}

/* Moves to the last moment at which a row with the expiry is sure to be live. */
void ct_approach(ct_case *t, cache_time expires);

/* Moves to the first moment at which it is sure to be dead. */
static inline void outlive(ct_case *t, cache_time expires)
{
    ct_move_to(t, ct_dead_by(t, expires));
}

void ct_expect_until(ct_case *t, cache_key key, ct_value value, cache_time expires);

/* Runs the trial, in a scene of its own, for each lifetime that stores have got wrong. */
void ct_try_each_lifetime(ct_case *t, void (*trial)(ct_case *t, int64_t lifetime));

#define CT_SECRET_CLOCK                                                                         \
    "the store reads its machine's clock and not now. If it means to, declare CACHE_OWN_CLOCK " \
    "in describe"

/* Skips the case unless the store honours now, which may then step back. */
void ct_need_injected_clock(ct_case *t);

/* So many rows, or as many as the store is sure to hold. */
size_t ct_rows_up_to(const ct_case *t, size_t wanted);

/* Returns the store's capacity, or skips the case unless each execution can afford to fill it. */
uint32_t ct_need_refills(ct_case *t);

/* Gives a store that tidies up as it goes the occasion to. */
void ct_bustle(ct_case *t);

/* One random call on one of so many keys, now and then after a move of the clock. */
void ct_wander(ct_case *t, size_t key_count);

/* Values that stores have mistaken for text, numbers, absence or their own framing. */
extern const ct_value ct_awkward_values[];
extern const size_t ct_awkward_value_count;

#endif
