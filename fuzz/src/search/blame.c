#include "search/blame.h"

#include "program/replay.h"

#include <string.h>

typedef struct features {
    size_t steps_of[CT_NOTE];
    bool overlap, second_handle, other_space, crowd, several_keys, odd_key, odd_value, time_moves;
} features;

static bool is_usual(const cache_key *key)
{
    for (size_t i = 0; i < 64; i++) {
        cache_key usual = fuzz_usual_key(i);
        if (ct_same_key(key, &usual))
            return true;
    }
    return false;
}

static features features_of(const fuzz_program *program)
{
    features has = {0};
    const cache_key *first_key = NULL;
    EACH_STEP (program, step) {
        has.steps_of[step->action]++;
        has.overlap |= step->joins;
        has.second_handle |= step->route == FUZZ_SECOND_HANDLE;
        has.other_space |= step->route == FUZZ_OTHER_SPACE || step->action == CT_DROP;
        has.crowd |= step->spread;
        has.time_moves |= step->at != 0;
        if (fuzz_step_has_key(step)) {
            first_key = first_key ? first_key : &step->key;
            has.several_keys |= !ct_same_key(first_key, &step->key);
            has.odd_key |= !is_usual(&step->key);
        }
        uint8_t letter = step->value.head[0];
        has.odd_value |= fuzz_step_has_value(step) &&
                         (step->tight || step->value.size != 1 || letter < 'a' || letter > 'z');
    }
    return has;
}

/* The plainest program that fails has nothing in it but what the fault needs. */
static const char *blame_a_method(const features *has, bool wrong_bytes)
{
    if (has->steps_of[CT_DELETE_IF])
        return "owner";
    if (has->steps_of[CT_DELETE])
        return "delete";
    if (has->odd_value)
        return "value";
    if (has->steps_of[CT_ADD])
        return "add";
    if (has->steps_of[CT_SET] > 1)
        return "set";
    return wrong_bytes ? "value" : "expiry";
}

const char *ct_fuzz_blame(const fuzz_program *program, const cache_traits *traits,
                          const ct_outcome *outcome)
{
    const ct_exhibit_line *culprit = ct_exhibit_culprit(&outcome->exhibit);
    features has = features_of(program);
    bool bounded = traits->capacity || traits->flags & CACHE_EVICTS;
    if (has.overlap)
        return "atomic";
    if (has.other_space)
        return "space";
    if (has.second_handle)
        return "shared";
    if (has.steps_of[CT_CLOSE])
        return "durable";
    if (!culprit || strcmp(culprit->method, "close") == 0)
        return "tidy";
    if (has.steps_of[CT_PRUNE] && !bounded)
        return "prune";
    if (has.odd_key && !has.crowd && program->count <= 3)
        return "key";
    if (strcmp(culprit->answer, "full") == 0 || (bounded && (has.crowd || has.several_keys)))
        return "capacity";
    if (strncmp(culprit->answer, "error", strlen("error")) == 0 && !has.odd_value)
        return "honest";
    if (has.crowd)
        return "retain";
    if (traits->flags & CACHE_OWN_CLOCK && has.time_moves)
        return "clock";
    bool wrong_bytes = culprit->answer[0] == '"' && !strstr(culprit->remark, "expected a miss");
    bool abuse = strstr(culprit->remark, "sink") || strstr(culprit->remark, "lent");
    return blame_a_method(&has, wrong_bytes || abuse);
}
