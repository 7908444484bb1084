#include "contract/model.h"

#define ZERO_COUNTER (INT64_C(1) << 62)
#define WILDEST_TOTAL (INT64_C(1) << 59) /* any beyond it is as wrong as the next */

static const ct_row no_row;

ct_value_id ct_counter(int64_t total)
{
    return (ct_value_id)(ZERO_COUNTER + 2 * CT_CLAMP(total, -WILDEST_TOTAL, WILDEST_TOTAL));
}

int64_t ct_total_of(ct_value_id counter)
{
    return ((int64_t)counter - ZERO_COUNTER) / 2;
}

static bool visible(const ct_row *row, const ct_op *op)
{
    return row->value && op->now < row->dead_by;
}

static bool expired(const ct_row *row, const ct_op *op)
{
    return ct_is(op->method, CT_TAKES_NOW) && row->expires <= op->now + op->drift;
}

bool ct_row_lapsed(const ct_row *row, const ct_op *op)
{
    return row->expires <= op->lapsed_through || expired(row, op);
}

static bool may_be_gone(const ct_row *row, const ct_op *op)
{
    return !row->value || ct_row_lapsed(row, op);
}

static bool become(ct_row *row, ct_row next)
{
    *row = next;
    return true;
}

static bool put(ct_row *row, ct_value_id value, const ct_op *op)
{
    return become(row, (ct_row){value, op->expires, op->expires + op->grace});
}

/* A miss at or past the expiry proves nothing. An earlier one proves the row gone. */
static bool miss(ct_row *row, const ct_op *op)
{
    return expired(row, op) || (may_be_gone(row, op) && become(row, no_row));
}

static bool renew(ct_row *row, const ct_op *op)
{
    return op->result == CACHE_OK ? visible(row, op) && put(row, row->value, op) : miss(row, op);
}

static bool may_have_given(const ct_op *op, ct_value_id counter)
{
    return !op->value || op->value == counter || counter == CT_ANY_COUNTER;
}

/* Returns the counter that the increment leaves if it adds to the row, or 0 if it cannot have. */
static ct_value_id counted_on(const ct_row *row, const ct_op *op)
{
    if (!visible(row, op) || !ct_is_counter(row->value))
        return 0;
    ct_value_id sum =
        row->value == CT_ANY_COUNTER ? row->value : ct_counter(ct_total_of(row->value) + op->by);
    return !may_have_given(op, sum) ? 0 : op->value ? op->value : sum;
}

static bool may_start_anew(const ct_row *row, const ct_op *op)
{
    return may_be_gone(row, op) && may_have_given(op, ct_counter(op->by));
}

static bool count(ct_row *row, const ct_op *op)
{
    ct_value_id sum = counted_on(row, op);
    if (sum)
        return become(row, (ct_row){sum, row->expires, row->dead_by});
    return may_start_anew(row, op) && put(row, ct_counter(op->by), op);
}

bool ct_model_forks(const ct_row *row, const ct_op *op)
{
    return op->method == CT_INCREMENT && op->result == CACHE_OK && counted_on(row, op) &&
           may_start_anew(row, op);
}

static bool add(ct_row *row, const ct_op *op)
{
    if (op->result == CACHE_NO)
        return visible(row, op) || (row->value && op->deviations & CT_JUST(CT_EXPIRED_BLOCKS_ADD));
    bool reenters = row->value == op->value && op->deviations & CT_JUST(CT_REENTRANT_ADD);
    return (may_be_gone(row, op) || reenters) && (ct_is_racy_add(op) || put(row, op->value, op));
}

bool ct_model_step(ct_row *row, const ct_op *op)
{
    if (!ct_may_return(op->method, op->result))
        return false;
    if (op->result == CACHE_FULL || op->result == CACHE_ERROR)
        return true;

    bool yes = op->result == CACHE_OK;
    bool holds_value = row->value && row->value == op->value;
    switch (op->method) {
    case CT_GET:
        return yes ? holds_value && visible(row, op) : miss(row, op);
    case CT_SET:
        return put(row, op->value, op);
    case CT_ADD:
        return add(row, op);
    case CT_DELETE:
    case CT_CLEAR:
        return become(row, no_row);
    case CT_DELETE_IF:
        if (!holds_value)
            return !yes;
        return (yes || ct_row_lapsed(row, op)) && become(row, no_row);
    case CT_PRUNE:
        return visible(row, op) || become(row, no_row);
    case CT_EXTEND:
        return holds_value ? renew(row, op) : !yes;
    case CT_TOUCH:
        return renew(row, op);
    case CT_INCREMENT:
        return count(row, op);
    default:
        return false;
    }
}

bool ct_model_allows(ct_row row, ct_op op, cache_result result)
{
    op.result = result;
    if (ct_is(op.method, CT_DELIVERS))
        op.value = result == CACHE_OK ? row.value : 0;
    if (ct_is(op.method, CT_COUNTS))
        op.value = 0;
    return ct_model_step(&row, &op);
}

int64_t ct_earliness(ct_deviations granted, uint32_t clock_grain_ms)
{
    return granted & CT_JUST(CT_EARLY_EXPIRY) ? CT_MAX(CT_SECOND, clock_grain_ms) : 0;
}

int64_t ct_lateness(ct_deviations granted)
{
    return granted & CT_JUST(CT_LATE_EXPIRY) ? CT_SECOND : 0;
}

static bool may_hide_an_error(const ct_op *op, ct_deviations taken)
{
    if (ct_is(op->method, CT_DELIVERS))
        return taken & CT_JUST(CT_ERROR_AS_MISS);
    return ct_is(op->method, CT_FOR_LOCKS) && taken & CT_JUST(CT_ERROR_AS_NO);
}

void ct_deviate(ct_op *op, ct_deviations granted, ct_deviations occasions, uint32_t clock_grain_ms)
{
    ct_deviations taken = granted & occasions;
    if (op->result == CACHE_NO && may_hide_an_error(op, taken))
        op->result = CACHE_ERROR;

    if (op->method == CT_ADD) {
        bool may_have_written = op->result == CACHE_OK || op->result == CACHE_ERROR;
        op->deviations = (granted & (CT_JUST(CT_REENTRANT_ADD) | CT_JUST(CT_EXPIRED_BLOCKS_ADD))) |
                         (may_have_written ? taken & CT_JUST(CT_RACY_ADD) : 0);
    }

    /* Rows that die early or late look just like a clock that is ahead or behind. */
    int64_t early = ct_earliness(granted, clock_grain_ms);
    if (ct_is(op->method, CT_TAKES_NOW)) {
        op->now -= ct_lateness(granted);
        op->drift += ct_lateness(granted) + early;
    }
    bool is_exposed = taken & CT_ROW_TAKERS || op->lapsed_through == INT64_MAX;
    op->lapsed_through = is_exposed ? INT64_MAX : op->lapsed_through + early;
}
