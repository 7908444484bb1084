#include "oracle/leeway.h"

#include "contract/driver.h"
#include "contract/name.h"

ct_leeway ct_leeway_of(const ct_call *call, const cache_traits *traits, bool at_capacity,
                       bool has_live_row)
{
    const ct_step *step = &call->step;
    ct_action action = call->injected ? step->injection.action : CT_NO_ACTION;
    bool too_large = step->value.size > ct_claimed_value_size(traits);
    bool is_bounded = ct_claimed_capacity(traits) != UINT64_MAX;
    bool lacks_room = at_capacity || (is_bounded && too_large) || action == CT_FAULT_ENOSPC;

    /* A real clock can pass a short expiry, which the store was promised that it has not. */
    bool is_late = traits->flags & CACHE_OWN_CLOCK && ct_expires_ahead(step->op) &&
                   step->expires <= call->clock + call->drift;

    bool is_refusable = traits->flags & CT_TEXT_KEYS && ct_key_spells_name(&step->key);

    /* A prune cannot know that a row has expired if it cannot read the row. */
    bool is_unreadable = ct_actions[action].effect == CT_FAILS_IT &&
                         1U << step->injection.point.io & (CT_ON(OPEN) | CT_ON(FILE_READ));

    bool failed =
        call->progress != CT_PLANNED && (!ct_call_ended(call) || call->result == CACHE_ERROR);

    return (ct_leeway){
        .may_fail = call->may_fail || too_large || at_capacity || is_late || is_refusable,
        .failure_is_clean =
            !call->may_fail && (too_large || (is_refusable && !ct_is(step->op, CT_CHANGES))),
        .may_be_full = lacks_room && !has_live_row,
        .may_do_less = step->op == CT_PRUNE && is_unreadable,
        .may_clear_later = step->op == CT_CLEAR && failed,
    };
}
