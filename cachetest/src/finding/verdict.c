#include "finding/verdict.h"

#include "contract/driver.h"
#include "finding/describe.h"

#include <inttypes.h>
#include <stdlib.h>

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

static const char *hint_for_an_error(const ct_history *history, const ct_call *call)
{
    bool had_a_rival = false;
    for (uint32_t i = history->begin; i < history->count; i++) {
        const ct_call *other = &history->calls[i];
        if (ct_step_kills(&other->step) || other->may_fail)
            return "";
        had_a_rival |= ct_call_ended(other) && ct_calls_overlap(call, other);
    }
    if (had_a_rival)
        return "a busy lock, a deadlock or a duplicate key is not waited out; two calls got past "
               "the lock; or earlier calls, not shown, used something up";
    return !ct_is(call->step.op, CT_STORES)
               ? ""
               : "see the store's message. Nothing here gave it cause to fail, and a store that "
                 "claims no capacity has to hold 64 MiB";
}

void ct_explain_verdict(ct_failure *failure, const ct_oracle *oracle, ct_verdict verdict,
                        ct_delivery delivery, const char *usual_hint)
{
    const ct_call *call = verdict.call;
    ct_op op = ct_call_op(call, oracle->traits);
    char remark[sizeof failure->remark] = "expected ok";
    if (ct_abuse_text(verdict.violation)) {
        CT_FORMAT(remark, "%s", ct_abuse_text(verdict.violation));
    } else if (verdict.violation == CT_NEEDLESS_FULL) {
        say_why_it_has_room(remark, sizeof remark, oracle, verdict, &op);
    } else if (verdict.violation == CT_NO_RECOVERY) {
        CT_FORMAT(remark, "the fault is over, and the handle has not recovered");
        CT_FORMAT(
            failure->hint,
            "the store does not reconnect or reopen, keeps a lock, or left a write half done");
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
        CT_FORMAT(failure->hint, "%s", hint_for_an_error(oracle->history, call));
    } else if (verdict.entry && verdict.violation <= CT_GARBLED_VALUE) {
        suspect_the_clock(failure, &verdict.entry->row, &op, usual_hint);
        suspect_a_kept_buffer(failure, call);
    }
    ct_explain_call(failure, oracle->history, call, remark);
    failure->violation = verdict.violation;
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
    if (named[0] && named[0]->handle)
        CT_APPEND(failure->hint, "; or the lock covers only one %s",
                  ct_is_process(named[0]->client) ? "process" : "handle");
}
