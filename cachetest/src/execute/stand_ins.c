#include "execute/stand_ins.h"

#include "execute/plan.h"

enum {
    MOST_HOLDERS = 4,
    CALLS_TO_RECALL = 4000
};

#define ONLOOKER "onlooker"

static ct_value as_an_owner(ct_value value)
{
    if (value.size == 0)
        return ct_text("nobody");
    value.size = CT_MIN(value.size, CT_OWNER_LIMIT);
    value.flip = CT_MIN(value.flip, value.size);
    return value;
}

static ct_step become(ct_step step, ct_operation op, ct_value owner)
{
    step.value = as_an_owner(owner);
    ct_step_become(&step, op);
    if (op == CT_ADD)
        step.at = CT_MIN(step.at, step.expires - 1);
    return step;
}

/* A store's own clock cannot be taken back to when the row was live. */
static bool leaves_a_row(const ct_case *t, const ct_step *step)
{
    return step->op == CT_SET &&
           step->expires > (ct_claims(t, CACHE_OWN_CLOCK) ? step->at : CT_FIRST_TIME);
}

ct_step ct_nearest_lock_call(ct_case *t, const ct_step *step)
{
    ct_step call = *step;
    if (step->op == CT_GET) {
        call.expires = CT_MIN(step->at + CT_HOUR, CT_LAST_TIME);
        return become(call, CT_ADD, ct_text(ONLOOKER));
    }
    if (leaves_a_row(t, step))
        return become(call, CT_ADD, step->value);
    if (step->op == CT_SET || step->op == CT_DELETE)
        return become(call, CT_DELETE_IF, ct_oracle_entry(&t->oracle, step)->value);
    return ct_is(step->op, CT_TAKES_VALUE) ? become(call, step->op, step->value) : call;
}

/* After a race or a fault, the key may be held by any who asked for it lately. */
static size_t list_holders(ct_case *t, const ct_step *step, ct_value holders[static MOST_HOLDERS])
{
    const ct_entry *entry = ct_oracle_entry(&t->oracle, step);
    if (!entry->deferred && !entry->unsure) {
        holders[0] = entry->value;
        return entry->row.value != 0;
    }
    const ct_history *history = t->history;
    const ct_call asking = {*step};
    size_t count = 0;
    for (uint32_t back = 1; back <= CT_MIN(history->count, CALLS_TO_RECALL); back++) {
        const ct_call *call = &history->calls[history->count - back];
        bool is_new = count < MOST_HOLDERS && call->step.op == CT_ADD && ct_same_row(call, &asking);
        for (size_t i = 0; is_new && i < count; i++)
            is_new = !ct_same_value(&holders[i], &call->step.value);
        if (is_new && call->result != CACHE_NO)
            holders[count++] = call->step.value;
    }
    return count;
}

static const ct_call *release(ct_case *t, const ct_step *step, ct_value owner,
                              ct_method_runner *run)
{
    const ct_step call = become(*step, CT_DELETE_IF, owner);
    return run(t, &call);
}

static const ct_call *run_once(ct_case *t, const ct_step *step, ct_method_runner *run)
{
    ct_value holders[MOST_HOLDERS];
    size_t count = ct_is(step->op, CT_BLIND) && ct_is(step->op, CT_TAKES_KEY)
                       ? list_holders(t, step, holders)
                       : 0;
    bool ends_with_a_release = count && !leaves_a_row(t, step);
    for (size_t i = 0; i < count; i++)
        t->stand_in = *release(t, step, holders[i], run);
    if (!ends_with_a_release) {
        const ct_step call = ct_nearest_lock_call(t, step);
        t->stand_in = *run(t, &call);
    }

    cache_result *result = &t->stand_in.result;
    if (step->op == CT_GET && *result == CACHE_OK)
        release(t, step, ct_text(ONLOOKER), run);
    if (step->op == CT_GET && *result != CACHE_ERROR)
        *result = *result == CACHE_NO ? CACHE_OK : CACHE_NO;
    else if (ct_is(step->op, CT_BLIND) && *result == CACHE_NO)
        *result = CACHE_OK;
    return &t->stand_in;
}

const ct_call *ct_run_by_stand_ins(ct_case *t, const ct_step *step, ct_method_runner *run)
{
    bool fills = step->spread && leaves_a_row(t, step);
    if (fills || !ct_is(step->op, CT_REQUIRED)) {
        const ct_step call = ct_nearest_lock_call(t, step);
        return run(t, &call);
    }
    ct_step each = *step;
    each.again = 0;
    each.spread = false;
    for (uint32_t nth = 0; nth <= step->again && (nth % 64 < 63 || ct_in_time(t)); nth++) {
        each.key = ct_step_key(step, nth);
        run_once(t, &each, run);
    }
    return &t->stand_in;
}
