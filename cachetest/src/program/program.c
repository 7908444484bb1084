#include "program/program.h"

#include <string.h>

cache_key ct_step_key(const ct_step *step, uint32_t nth)
{
    if (!step->spread || nth == 0)
        return step->key;
    uint64_t series = ct_hash(&step->key, sizeof step->key);
    return ct_key_is_plain(&step->key) ? ct_plain_key(series + nth) : ct_hashed_key(series + nth);
}

void ct_step_become(ct_step *step, ct_operation op)
{
    step->op = (uint8_t)op;
    if (!ct_is(op, CT_TAKES_KEY))
        step->key = (cache_key){0};
    if (!ct_is(op, CT_TAKES_VALUE | CT_TAKES_TEXT))
        step->value = (ct_value){0};
    if (!ct_is(op, CT_TAKES_EXPIRY) && op != CT_SET_CLOCK)
        step->expires = 0;
    if (!ct_is(op, CT_COUNTS))
        step->by = 0;
}

ct_program *ct_program_new(void)
{
    ct_program *program = ct_resize(NULL, 1, sizeof *program);
    program->origin = program->count = 0;
    return program;
}

void ct_program_copy(ct_program *to, const ct_program *from)
{
    to->origin = from->origin;
    to->count = CT_MIN(from->count, CT_STEP_LIMIT);
    memmove(to->steps, from->steps, to->count * sizeof *to->steps);
}

size_t ct_program_size(const ct_program *program)
{
    return offsetof(ct_program, steps) + program->count * sizeof(ct_step);
}

ct_step *ct_program_add(ct_program *program, ct_step step)
{
    program->steps[program->count] = step;
    return &program->steps[program->count++];
}

void ct_program_remove(ct_program *program, size_t first, size_t end)
{
    bool takes_a_head = false;
    for (size_t i = first; i < end; i++)
        takes_a_head |= !program->steps[i].joins;
    if (takes_a_head && end < program->count)
        program->steps[end].joins = false;
    memmove(&program->steps[first], &program->steps[end], (program->count - end) * sizeof(ct_step));
    program->count -= (uint32_t)(end - first);
}

size_t ct_overlap_size(const ct_program *program, const ct_step *first)
{
    size_t size = 1;
    while (first + size < program->steps + program->count && first[size].joins)
        size++;
    return size;
}

bool ct_program_disrupts(const ct_program *program)
{
    EACH_STEP (program, step) {
        if (ct_is(step->op, CT_DISRUPTS))
            return true;
    }
    return false;
}

bool ct_program_is_concurrent(const ct_program *program)
{
    EACH_STEP (program, step) {
        if (step->joins || step->injection.action)
            return true;
    }
    return false;
}
