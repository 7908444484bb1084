#include "run/judge.h"

#include "explain/describe.h"
#include "run/journal.h"
#include "run/spaces.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* How a write stands against a bounded store's limits. */
typedef enum room {
    ROOMY,
    OUT_OF_ROWS,
    OUT_OF_BYTES /* perhaps: capacity promises nothing once large values are among the rows */
} room;

static room room_for(ct_case *t, const ct_space *space, const ct_entry *own, const ct_call *call)
{
    bool large = call->value.size > CT_SMALL_VALUE;
    uint64_t capacity = ct_capacity(t);
    if (capacity == UINT64_MAX || !ct_call_writes_value(call) ||
        (space->rows.count <= capacity && !large && !space->had_large_value))
        return ROOMY;

    /* A handle that was given an earlier now than the others may be going by that one. */
    cache_time now = CT_MIN(space->latest_now, t->handles[call->handle].latest_now);
    if (ct_claims(t, CACHE_OWN_CLOCK))
        now = call->clock;
    uint64_t others = 0;
    for (size_t i = 0; i < space->rows.count; i++) {
        const ct_entry *entry = &space->rows.entries[i];
        if (entry != own && (entry->unsure || now < entry->row.dead_by)) {
            others++;
            large |= entry->value.size > CT_SMALL_VALUE;
        }
    }
    if (large && others > 0)
        return OUT_OF_BYTES;
    return others >= capacity ? OUT_OF_ROWS : ROOMY;
}

static bool allows(ct_row row, ct_op op, cache_result result)
{
    op.result = result;
    if (op.method == CT_GET)
        op.value = result == CACHE_OK ? row.value : 0;
    return ct_model_step(&row, &op);
}

/* Says where two values part, if that cannot be seen from how they begin. */
static void add_difference(char *text, size_t capacity, const ct_case *t, const ct_call *call,
                           const ct_value *expected)
{
    const ct_caller *caller = &t->host->caller;
    if (call->result != CACHE_OK || call->seat != 0 || expected->size <= CT_SHOWN_BYTES)
        return;
    uint8_t *bytes = ct_alloc(expected->size, 1);
    ct_value_write(expected, bytes);
    size_t same = 0;
    while (same < CT_MIN(expected->size, caller->taken_size) && bytes[same] == caller->taken[same])
        same++;
    free(bytes);
    if (same > 0)
        ct_append(text, capacity, "; the first %zu bytes agree", same);
}

/* Whatever the case is about, a wrong answer close to an expiry may be the clock's doing. */
static void suspect_the_clock(ct_case *t, const ct_row *row, const ct_op *op)
{
    if (!ct_claims(t, CACHE_OWN_CLOCK) || !ct_method_takes_now(op->method) || !row->value ||
        !t->def->often || op->result == CACHE_ERROR || imaxabs(op->now - row->expires) > CT_SECOND)
        return;
    CT_FORMAT(t->stage->outcome.often, "%s; or %s",
              op->now < row->expires ? "its clock ends a row's life early"
                                     : "its clock is coarser than clock_grain_ms says",
              t->def->often);
}

/* What the kit, and then a bridge, writes over a value once the call that lent it has returned. */
static void suspect_a_kept_buffer(ct_case *t, const ct_call *call)
{
    size_t size = CT_MIN(call->seen.size, 8);
    if (call->action == CT_GET && size > 1 &&
        (!memcmp(call->seen.head, "########", size) || !memcmp(call->seen.head, "<only le", size)))
        CT_FORMAT(t->stage->outcome.often,
                  "the store keeps the buffer that it was lent, not a copy");
}

static noreturn void fail_with_expectation(ct_case *t, const ct_call *call, const ct_entry *entry,
                                           const ct_op *op)
{
    bool yes = allows(entry->row, *op, CACHE_OK);
    bool no = allows(entry->row, *op, CACHE_NO);
    char expected[140] = "";
    if (yes && op->method == CT_GET) {
        ct_digest digest = ct_digest_of(&entry->value);
        ct_digest_text(expected, sizeof expected, &digest);
        if (!no)
            add_difference(expected, sizeof expected, t, call, &entry->value);
    } else if (yes) {
        CT_FORMAT(expected, "ok");
    }
    if (no)
        CT_APPEND(expected, "%s%s", yes ? " or " : "", op->method == CT_GET ? "a miss" : "no");
    suspect_the_clock(t, &entry->row, op);
    suspect_a_kept_buffer(t, call);
    ct_fail_at(t, call, "expected %s", expected);
}

static bool too_large(const ct_case *t, const ct_call *call)
{
    return call->value.size > ct_max_value(t);
}

static void judge_error(ct_case *t, const ct_call *call, ct_entry *entry, const ct_op *op,
                        room left)
{
    if (too_large(t, call))
        return;
    bool overtaken =
        ct_claims(t, CACHE_OWN_CLOCK) && op->method == CT_ADD && op->expires <= op->now + op->drift;
    if (left == ROOMY && !overtaken) {
        CT_FORMAT(t->stage->outcome.often,
                  "see the store's message. Nothing here gave it cause to fail, and a store that "
                  "claims no capacity has to hold 64 MiB");
        fail_with_expectation(t, call, entry, op);
    }
    entry->unsure = true;
}

static void judge_full(ct_case *t, const ct_call *call, const ct_entry *entry, const ct_op *op,
                       room left)
{
    if (ct_capacity(t) == UINT64_MAX)
        ct_fail_at(t, call, "it claims no capacity, so it is never full");
    if (entry->row.value && !entry->unsure && !ct_row_lapsed(&entry->row, op))
        ct_fail_at(t, call, "expected %s: the key has a row, so it needs no more room",
                   op->method == CT_ADD ? "no" : "ok");
    if (left == ROOMY && !too_large(t, call))
        ct_fail_at(t, call, "expected ok: fewer than its capacity of %" PRIu64 " rows are live",
                   ct_capacity(t));
}

static void judge_answer(ct_case *t, ct_space *space, const ct_call *call, ct_entry *entry,
                         const ct_op *op)
{
    bool replaced = op->result == CACHE_OK && op->method != CT_GET;
    if (entry->unsure && !replaced)
        return;
    if (entry->unsure)
        entry->row = (ct_row){.value = op->method == CT_DELETE_IF ? op->value : 0};
    if (!ct_model_step(&entry->row, op))
        fail_with_expectation(t, call, entry, op);
    entry->unsure = false;

    if (replaced && ct_call_writes_value(call)) {
        entry->value = call->value;
        entry->written = ++space->writes;
        space->had_large_value |= call->value.size > CT_SMALL_VALUE;
        t->longest_grace = CT_MAX(t->longest_grace, op->grace);
    }
}

static void judge_prune(ct_case *t, ct_space *space, const ct_call *call, const ct_op *op)
{
    if (op->result != CACHE_OK)
        ct_fail_at(t, call, "expected ok");
    for (size_t i = 0; i < space->rows.count; i++)
        ct_model_step(&space->rows.entries[i].row, op);
}

static ct_op op_in(ct_case *t, ct_space *space, const ct_call *call)
{
    ct_op op = ct_call_op(call, t->traits);
    if (ct_method_takes_now(op.method))
        space->latest_now = t->handles[call->handle].latest_now = op.now;
    space->lapsed_through = CT_MAX(space->lapsed_through, CT_MAX(op.now, op.lapsed_through));
    op.lapsed_through = space->lapsed_through;
    return op;
}

static void judge(ct_case *t, const ct_call *call)
{
    if (call->abuse)
        ct_fail_at(t, call, "%s", ct_abuse_text(call->abuse));
    ct_space *space = &t->spaces[call->space];
    ct_op op = op_in(t, space, call);
    if (op.method == CT_PRUNE) {
        judge_prune(t, space, call, &op);
        return;
    }

    ct_entry *entry = ct_rows_at(&space->rows, &call->key);
    if (entry->written < space->evictable_before)
        op.lapsed_through = INT64_MAX;
    room left = room_for(t, space, entry, call);
    if (left != ROOMY && ct_claims(t, CACHE_EVICTS))
        space->evictable_before = space->writes + 1;

    if (op.result == CACHE_ERROR)
        judge_error(t, call, entry, &op, left);
    else if (op.result == CACHE_FULL)
        judge_full(t, call, entry, &op, left);
    else
        judge_answer(t, space, call, entry, &op);
}

void ct_take_note(ct_case *t, const ct_call *call)
{
    ct_space *space = &t->spaces[call->space];
    ct_op op = op_in(t, space, call);
    if (op.result == CACHE_OK)
        t->longest_grace = CT_MAX(t->longest_grace, op.grace);
    if (ct_call_has_key(call))
        ct_rows_at(&space->rows, &call->key)->unsure = true;
}

static ct_call *make_call(ct_case *t, ct_method method, const cache_key *key, const ct_value *value,
                          cache_time expires)
{
    if (method != CT_GET && method != CT_SET)
        ct_need_method(t, method);
    ct_open(t);
    ct_call *call = ct_journal_add(t, method, key, value, expires);
    ct_journal_run(t, call);
    return call;
}

cache_result ct_judged_call(ct_case *t, ct_method method, const cache_key *key,
                            const ct_value *value, cache_time expires)
{
    const ct_call *call = make_call(t, method, key, value, expires);
    judge(t, call);
    return call->result;
}

static void audit(ct_case *t, const ct_call *call, const ct_value *value, cache_result expected)
{
    ct_space *space = &t->spaces[call->space];
    ct_op op = op_in(t, space, call);
    ct_row row = ct_rows_at(&space->rows, &call->key)->row;
    if (!allows(row, op, expected) || allows(row, op, expected == CACHE_OK ? CACHE_NO : CACHE_OK) ||
        (value && ct_digest_of(value).id != call->seen.id))
        ct_fail_at(t, call, "the case expects something other than the model demands");
}

void ct_expect(ct_case *t, ct_method method, const cache_key *key, const ct_value *value,
               cache_time expires, cache_result expected)
{
    const ct_call *call = make_call(t, method, key, method == CT_GET ? NULL : value, expires);
    if (t->stage->settings.audit)
        audit(t, call, value, expected);
    judge(t, call);
}
