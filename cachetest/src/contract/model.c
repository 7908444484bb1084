#include "contract/model.h"

static const ct_row no_row;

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

static ct_row written_by(const ct_op *op)
{
    return (ct_row){op->value, op->expires, op->expires + op->grace};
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
        if (yes)
            return holds_value && visible(row, op);
        /* A miss at or past the expiry proves nothing. An earlier one proves the row gone. */
        return expired(row, op) || (may_be_gone(row, op) && become(row, no_row));
    case CT_SET:
        return become(row, written_by(op));
    case CT_ADD:
        return yes ? may_be_gone(row, op) && become(row, written_by(op)) : visible(row, op);
    case CT_DELETE:
        return become(row, no_row);
    case CT_DELETE_IF:
        if (!holds_value)
            return !yes;
        return (yes || ct_row_lapsed(row, op)) && become(row, no_row);
    case CT_PRUNE:
        return visible(row, op) || become(row, no_row);
    default:
        return false;
    }
}

bool ct_model_allows(ct_row row, ct_op op, cache_result result)
{
    op.result = result;
    if (ct_is(op.method, CT_DELIVERS))
        op.value = result == CACHE_OK ? row.value : 0;
    return ct_model_step(&row, &op);
}
