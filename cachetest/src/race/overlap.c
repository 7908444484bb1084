#include "race/overlap.h"

#include "run/clock.h"
#include "run/history.h"
#include "run/journal.h"
#include "run/judge.h"
#include "run/spaces.h"

static const ct_value *value_of(const ct_request *request)
{
    return ct_method_takes_value(request->method) ? &request->value : NULL;
}

static cache_time expiry_of(const ct_request *request)
{
    return ct_method_takes_expiry(request->method) ? request->expires : 0;
}

static bool outcome_is_clear(ct_case *t, const ct_request *request, size_t count)
{
    ct_space *space = &t->spaces[0];
    uint64_t size = value_of(request) ? request->value.size : 0;
    bool roomy =
        ct_capacity(t) == UINT64_MAX || (space->rows.count + count <= ct_capacity(t) &&
                                         !space->had_large_value && size <= CT_SMALL_VALUE);
    bool may_be_overtaken = ct_claims(t, CACHE_OWN_CLOCK) && request->method == CT_ADD &&
                            request->expires < ct_now(t) + CT_MINUTE;
    return roomy && size <= ct_max_value(t) && !may_be_overtaken && !space->evictable_before &&
           !ct_rows_at(&space->rows, &request->key)->unsure;
}

void ct_judged_overlap(ct_case *t, const ct_request *requests, size_t count, uint32_t pause_at)
{
    unsigned handle = t->handle;
    ct_use_first_handle(t);
    ct_open(t);
    bool clear = t->stage->call_count + 3 * count < CT_JOURNAL_LIMIT;
    for (size_t i = 0; i < count; i++) {
        ct_need_method(t, requests[i].method);
        clear &= outcome_is_clear(t, &requests[i], count);
    }

    uint32_t first = t->stage->call_count;
    ct_order orders[CT_RIVAL_LIMIT];
    char script[CT_RIVAL_LIMIT + 1] = "";
    for (size_t i = 0; i < count; i++) {
        const ct_request *r = &requests[i];
        if (!clear) {
            ct_judged_call(t, r->method, &r->key, value_of(r), expiry_of(r));
            continue;
        }
        ct_use_rival(t, CT_ON_ONE_HANDLE, i);
        orders[i] = (ct_order){t->stage->call_count, 1, {CT_WATCH_POINTS}};
        orders[i].plan.stop.ordinal = i == 0 ? pause_at : 0;
        script[i] = (char)('A' + i);
        ct_journal_add(t, r->method, &r->key, value_of(r), expiry_of(r));
    }
    ct_use_first_handle(t);
    if (clear) {
        ct_run_script(t, orders, script);
        for (size_t i = 0; i < count; i++)
            ct_unjudged_call(t, CT_GET, &requests[i].key, NULL, 0);
        ct_judge_history(t, first);
    }
    for (size_t i = 0; i < count; i++)
        ct_judged_call(t, CT_DELETE, &requests[i].key, NULL, 0);
    ct_use(t, 0, handle);
}
