#include "finding/verdict.h"

#include "contract/driver.h"
#include "finding/describe.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    MANY_WRITES = 500
};

/* Says where two values part, if that cannot be seen from how they begin. */
static void add_difference(char *text, size_t capacity, const ct_value *expected, ct_delivery got)
{
    if (!got.bytes || expected->size <= CT_SHOWN_BYTES)
        return;
    uint8_t *bytes = ct_alloc(expected->size, 1);
    ct_value_write(expected, bytes);
    size_t same = 0;
    while (same < CT_MIN(expected->size, got.size) && bytes[same] == got.bytes[same])
        same++;
    free(bytes);
    if (same > 0)
        ct_append(text, capacity, "; the first %zu bytes agree", same);
}

static void say_which_total(char *text, size_t capacity, ct_row row, ct_op op)
{
    op.result = CACHE_OK;
    op.value = 0;
    bool forks = ct_model_forks(&row, &op);
    ct_model_step(&row, &op);
    ct_format(text, capacity, "expected %" PRId64, ct_total_of(row.value));
    if (forks && ct_total_of(row.value) != op.by)
        ct_append(text, capacity, " or %" PRId64, op.by);
}

static void say_what_was_expected(char *text, size_t capacity, const ct_entry *entry,
                                  const ct_op *op, ct_delivery got)
{
    bool delivers = ct_is(op->method, CT_DELIVERS);
    bool yes = ct_model_allows(entry->row, *op, CACHE_OK);
    bool no = ct_model_allows(entry->row, *op, CACHE_NO);
    char value[100] = "ok";
    if (yes && delivers) {
        ct_digest digest = ct_digest_of(&entry->value);
        ct_digest_text(value, sizeof value, &digest);
    }
    ct_format(text, capacity, "expected %s%s%s", yes ? value : "", yes && no ? " or " : "",
              !no        ? ""
              : delivers ? "a miss"
                         : "no");
    if (yes && delivers && !no)
        add_difference(text, capacity, &entry->value, got);
}

static void say_why_it_has_room(char *text, size_t capacity, const ct_oracle *oracle,
                                ct_verdict verdict, const ct_op *op)
{
    uint64_t rows = ct_claimed_capacity(oracle->traits);
    const ct_entry *entry = verdict.entry;
    if (!entry)
        ct_format(text, capacity, "it has room, so it is not full");
    else if (rows == UINT64_MAX)
        ct_format(text, capacity, "it claims no capacity, so it is never full");
    else if (entry->row.value && !entry->unsure && !ct_row_lapsed(&entry->row, op))
        ct_format(text, capacity, "expected %s: the key has a row, so it needs no more room",
                  ct_model_allows(entry->row, *op, CACHE_OK) ? "ok" : "no");
    else
        ct_format(text, capacity,
                  "expected ok: fewer than its capacity of %" PRIu64 " rows are live", rows);
}

/* Whatever the case is about, a wrong answer close to an expiry may be the clock's doing. */
static void suspect_the_clock(ct_failure *failure, const ct_row *row, const ct_op *op,
                              const char *usual_hint)
{
    if (op->drift && ct_is(op->method, CT_TAKES_NOW) && row->value && usual_hint &&
        imaxabs(op->now - row->expires) <= CT_SECOND)
        CT_FORMAT(failure->hint, "%s; or %s",
                  op->now < row->expires ? "its clock ends a row's life early"
                                         : "its clock is coarser than clock_grain_ms says",
                  usual_hint);
}

/* What the kit, and then a bridge, writes over a value once the call that lent it has returned. */
static void suspect_a_kept_buffer(ct_failure *failure, const ct_call *call)
{
    size_t size = CT_MIN(call->seen.size, 8);
    if (ct_is(call->step.op, CT_DELIVERS) && size > 1 &&
        (!memcmp(call->seen.head, "########", size) || !memcmp(call->seen.head, "<only le", size)))
        CT_FORMAT(failure->hint, "the store keeps the buffer that it was lent, not a copy");
}

static bool is_ordinary(const ct_digest *value)
{
    bool ordinary = value->size > 0;
    for (size_t i = 0; i < CT_MIN(value->size, sizeof value->head); i++)
        ordinary &= isalpha(value->head[i]) != 0;
    return ordinary;
}

/* What had happened by the time of a call that failed. */
typedef struct circumstances {
    bool had_a_fault, had_a_rival, had_a_close;
    uint64_t writes, bytes;
    const ct_digest *value; /* the call's own, or the latest that its row was given; or NULL */
} circumstances;

static circumstances circumstances_of(const ct_history *history, const ct_call *call)
{
    circumstances c = {0};
    for (uint32_t i = history->begin; i < history->count; i++) {
        const ct_call *other = &history->calls[i];
        c.had_a_fault |= ct_step_kills(&other->step) || other->may_fail;
        c.had_a_rival |= ct_call_ended(other) && ct_calls_overlap(call, other);
        c.had_a_close |= other->step.op == CT_CLOSE && other < call;
        if (other > call || !ct_is(other->step.op, CT_TAKES_VALUE))
            continue;
        c.writes += other < call;
        c.bytes += other < call ? other->seen.size : 0;
        c.value = ct_same_row(other, call) ? &other->seen : c.value;
    }
    return c;
}

/* A case's own hint is mostly about wrong answers, so only a fault or a reopen is left to it. */
static const char *hint_for_an_error(const ct_history *history, ct_verdict verdict)
{
    const ct_step *step = &verdict.call->step;
    const circumstances c = circumstances_of(history, verdict.call);
    if (c.had_a_fault)
        return "";
    if (c.had_a_rival)
        return "a busy lock, a deadlock or a duplicate key is not waited out; or two calls got "
               "past the lock";
    if (c.had_a_close || !ct_is(step->op, CT_METHOD))
        return "";
    if (ct_is(step->op, CT_STORES) && (c.writes > MANY_WRITES || c.bytes > 2 * CT_MIB))
        return "it has run out of room or of some other thing. A store that claims no capacity has "
               "to hold 64 MiB";
    if (c.value && c.value->size > CT_SMALL_VALUE)
        return "it cannot take a value of this size, though max_value_size allows it";
    if (c.value && !is_ordinary(c.value))
        return "the value is taken for text or for an encoding; any bytes, or none, are a value";
    if (ct_is(step->op, CT_TAKES_KEY) && !ct_key_is_plain(&step->key))
        return "the key is used as text or as a path; any 32 bytes are a key";
    if (ct_is(step->op, CT_TAKES_KEY) && !ct_is(step->op, CT_STORES) && verdict.entry &&
        !verdict.entry->row.value)
        return "\"not found\" is passed on as an error; a key with no row is an ordinary answer";
    return "a plain bug on this path, which its message should point to";
}

/* The case's hint then would be of results that go unchecked, though this one was not. */
void ct_hint_by_fault(ct_failure *failure, const ct_history *history)
{
    for (size_t i = 0; i < failure->shown.count; i++) {
        const ct_call *call = &history->calls[failure->shown.calls[i]];
        if (call->injected && ct_effect_of(&call->step.injection) == CT_FAILS_IT &&
            ct_call_ended(call) && call->result == CACHE_ERROR && !failure->hint[0] &&
            !failure->counterexample.timeline && failure->violation <= CT_GARBLED_VALUE)
            CT_FORMAT(failure->hint, "the call that failed left its work half done, or left "
                                     "something behind that misleads the next");
    }
}

const char *ct_usual_cause(const ct_failure *failure, const char *usual_hint)
{
    if (failure->violation == CT_CRASH || ct_abuse_text(failure->violation))
        return NULL; /* its stack, or the remark beside the call, says more than a guess */
    if (failure->violation == CT_HANG)
        return "an earlier call kept a lock or a transaction, two calls wait for each other, or a "
               "loop never ends";
    return failure->hint[0] ? failure->hint : usual_hint;
}

void ct_explain_verdict(ct_failure *failure, const ct_oracle *oracle, ct_verdict verdict,
                        ct_delivery delivery, const char *usual_hint)
{
    const ct_call *call = verdict.call;
    ct_op op = ct_oracle_op(oracle, call);
    char remark[sizeof failure->remark] = "expected ok";
    if (ct_abuse_text(verdict.violation)) {
        CT_FORMAT(remark, "%s", ct_abuse_text(verdict.violation));
    } else if (verdict.violation == CT_NEEDLESS_FULL) {
        say_why_it_has_room(remark, sizeof remark, oracle, verdict, &op);
    } else if (verdict.violation == CT_NO_RECOVERY) {
        CT_FORMAT(remark, "the fault is over, and the handle has not recovered");
        CT_FORMAT(failure->hint, "the store does not reconnect or reopen, keeps a lock or a place "
                                 "in a pool, or left a write half done");
    } else if (verdict.violation == CT_OVERDUE) {
        CT_FORMAT(remark, "still waiting over a second after its timeout_ms of %d",
                  call->timeout_ms);
    } else if (verdict.violation == CT_WRONG_TOTAL) {
        say_which_total(remark, sizeof remark, verdict.entry->row, op);
    } else if (verdict.entry) {
        say_what_was_expected(remark, sizeof remark, verdict.entry, &op, delivery);
    } else if (call->step.client || call->deferred || ct_is(op.method, CT_TAKES_KEY)) {
        bool waited = call->timeout_ms && call->took_us >= call->timeout_ms * INT64_C(900);
        CT_FORMAT(remark, waited ? "it ran out of time, though nothing stood in its way"
                                 : "an error needs a cause, and its timeout_ms had not passed");
    }

    if (verdict.violation == CT_NEEDLESS_ERROR) {
        CT_FORMAT(failure->hint, "%s", hint_for_an_error(oracle->history, verdict));
    } else if (verdict.entry && verdict.violation <= CT_GARBLED_VALUE) {
        const ct_op as_made = ct_call_op(call, oracle->traits);
        suspect_the_clock(failure, &verdict.entry->row, &as_made, usual_hint);
        suspect_a_kept_buffer(failure, call);
    }
    ct_explain_call(failure, oracle->history, call, remark);
    failure->violation = verdict.violation;
    failure->blame = verdict.blame;
    ct_hint_by_fault(failure, oracle->history);
}

static bool raced(const ct_history *history, const ct_selection *shown, const ct_call *call)
{
    bool any = false;
    for (size_t i = 0; i < shown->count; i++)
        any |= ct_calls_overlap(call, &history->calls[shown->calls[i]]);
    return any && ct_is(call->step.op, CT_METHOD);
}

/* A call that was paused is the likelier cause, but the one that waited for it may be too. */
void ct_hint_by_method(ct_failure *failure, const ct_history *history)
{
    const ct_selection *shown = &failure->shown;
    const ct_step *named[2] = {0};
    for (int paused = 1; paused >= 0; paused--) {
        for (size_t i = 0; i < shown->count && !named[1]; i++) {
            const ct_call *call = &history->calls[shown->calls[i]];
            if (call->injected && call->step.injection.action != CT_PAUSE)
                return;
            if (call->injected != paused || !raced(history, shown, call) ||
                (named[0] && named[0]->op == call->step.op))
                continue;
            CT_APPEND(failure->hint, "%s%s", named[0] ? "; or " : "",
                      ct_operations[call->step.op].when_racy);
            named[named[0] != NULL] = &call->step;
        }
    }
    if (named[0] && named[0]->injection.point.kind == CT_AFTER_UNLOCK)
        CT_APPEND(failure->hint, "; or what the lock guards is used after the unlock");
    if (named[0] && named[0]->handle)
        CT_APPEND(failure->hint, "; or the lock covers only one %s",
                  ct_is_process(named[0]->client) ? "process" : "handle");
}
