#include "cases/races.h"

const ct_move ct_moves[CT_MOVE_COUNT] = {
    {CT_ADD},
    {CT_SET},
    {CT_GET},
    {CT_DELETE_IF, CT_OLD_VALUE},
    {CT_DELETE},
    {CT_PRUNE},
    {CT_ADD, CT_OLD_VALUE}, /* the old holder comes back */
    {CT_SET, CT_OLD_VALUE}, /* or renews */
    {CT_DELETE_IF, 'a'},    /* the first move's lock is let go */
    {CT_SET, .past = true},
};

bool ct_move_is_telling(const ct_scenario *scenario, size_t index)
{
    const ct_move *move = &scenario->moves[index];
    if (move->past)
        return index > 0 && scenario->start == CT_LIVE;
    if (move->value == 'a')
        return index > 0 && ct_method_takes_expiry(scenario->moves[0].method);
    return !move->value || move->method == CT_DELETE_IF || scenario->start != CT_ABSENT;
}

ct_scenario ct_random_scenario(ct_case *t, size_t count)
{
    ct_scenario scenario = {.start = (ct_start)pick(t, CT_START_COUNT), .count = count};
    for (size_t i = 0; i < count; i++) {
        do
            scenario.moves[i] = ct_moves[pick(t, 1 + pick(t, CT_MOVE_COUNT))];
        while (!ct_move_is_telling(&scenario, i) || !ct_has(t, scenario.moves[i].method));
    }
    return scenario;
}
