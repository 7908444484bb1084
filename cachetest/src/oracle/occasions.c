#include "oracle/occasions.h"

void ct_oracle_disturb(ct_oracle *o)
{
    for (unsigned space = 0; space < CT_SPACES; space++)
        o->spaces[space].exposed_at[CT_LOST_ROW] = o->history->sequence + 1;
}

void ct_note_occasions(ct_oracle *o, ct_call *calls, size_t count)
{
    bool is_race = calls->step.client != calls[count - 1].step.client;
    bool disturbs = is_race;
    bool exposes_its_own = false;
    for (ct_call *call = calls; call < calls + count; call++) {
        bool was_harmed = call->injected && call->step.injection.action != CT_PAUSE;
        disturbs |= call->injected;
        exposes_its_own |= was_harmed || !ct_contends(call->step.op);
        call->occasions =
            (call->io_failed ? CT_HIDDEN_ERRORS : 0) | (is_race ? CT_JUST(CT_RACY_ADD) : 0);
        if (ct_is(call->step.op, CT_TAKES_KEY) && call->progress != CT_PLANNED)
            call->occasions |= ct_exposure_of(&o->spaces[ct_space_of(call->step.handle)],
                                              ct_oracle_entry(o, &call->step));
    }
    for (size_t i = 0; disturbs && exposes_its_own && i < count; i++)
        calls[i].occasions |= CT_JUST(CT_LOST_ROW);
    if (disturbs)
        ct_oracle_disturb(o);
}

ct_deviations ct_exposure_of(const ct_space *space, const ct_entry *entry)
{
    ct_deviations exposure = entry->was_refused ? CT_JUST(CT_LOST_ROW) : 0;
    EACH_DEVIATION (each, CT_ROW_TAKERS)
        exposure |= entry->stored_at < space->exposed_at[each] ? CT_JUST(each) : 0;
    return exposure;
}

void ct_note_write(ct_entry *entry, const ct_call *call)
{
    if (!ct_is(call->step.op, CT_STORES) || !ct_call_ended(call) || call->result == CACHE_NO)
        return;
    entry->was_refused = call->result != CACHE_OK;
    if (call->result == CACHE_OK)
        entry->stored_at = call->end;
}
