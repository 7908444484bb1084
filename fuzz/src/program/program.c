#include "program/program.h"

#include "race/schedule.h"

#include <string.h>

fuzz_program *ct_fuzz_program_new(void)
{
    fuzz_program *program = ct_resize(NULL, 1, sizeof *program);
    program->count = 0;
    return program;
}

void ct_fuzz_program_copy(fuzz_program *to, const fuzz_program *from)
{
    to->count = CT_MIN(from->count, FUZZ_STEP_LIMIT);
    memmove(to->steps, from->steps, to->count * sizeof *to->steps);
}

size_t ct_fuzz_program_size(const fuzz_program *program)
{
    return offsetof(fuzz_program, steps) + program->count * sizeof(fuzz_step);
}

size_t ct_fuzz_overlap_size(const fuzz_program *program, const fuzz_step *first)
{
    size_t size = 1;
    while (first + size < program->steps + program->count && first[size].joins)
        size++;
    return size;
}

static bool is_in_range(int64_t time)
{
    return time >= -CT_LAST_TIME && time <= CT_LAST_TIME;
}

static const char *flaw_of_step(const fuzz_step *step)
{
    if ((!fuzz_step_is_call(step) && step->action != CT_CLOSE && step->action != CT_DROP) ||
        step->route >= FUZZ_ROUTE_COUNT || step->calls == 0 ||
        step->value.head_size > CT_MIN(step->value.size, CT_VALUE_HEAD))
        return "it is not a step";
    if (step->value.size > CT_VALUE_LIMIT)
        return "a value has at most 48 MiB";
    if (step->value.flip > step->value.size)
        return "the byte to flip is past the value's end";
    if (!is_in_range(step->at) || !is_in_range(step->expires))
        return "a time is at most 230 years from T";
    if (step->action == CT_ADD && step->expires <= step->at)
        return "an add has to expire after the time at which it is made";
    return NULL;
}

static bool can_overlap(const fuzz_step *step)
{
    return fuzz_step_is_call(step) && step->calls == 1 && step->route == FUZZ_FIRST_HANDLE;
}

const char *ct_fuzz_program_flaw(const fuzz_program *program, size_t *at)
{
    uint64_t calls = 0;
    uint64_t bytes = 0;
    size_t overlapping = 0;
    for (*at = 0; *at < program->count; ++*at) {
        const fuzz_step *step = &program->steps[*at];
        const char *flaw = flaw_of_step(step);
        if (flaw)
            return flaw;
        if (step->joins && (*at == 0 || !can_overlap(step) || !can_overlap(step - 1)))
            return "& joins one call on the first handle to another";
        if (step->joins && step->at != step[-1].at)
            return "calls that run at once are made at one time";
        overlapping = step->joins ? overlapping + 1 : 1;
        if (overlapping > CT_RIVAL_LIMIT)
            return "at most 4 calls run at once";

        calls += step->calls;
        bytes = step->action == CT_DROP ? 0 : bytes + (uint64_t)step->value.size * step->calls;
        if (calls > FUZZ_CALL_LIMIT)
            return "a program makes at most a million calls";
        if (bytes > FUZZ_BYTE_LIMIT)
            return "a program's values come to at most 64 MiB";
    }
    return NULL;
}

size_t ct_fuzz_key_index(const cache_key *keys, size_t count, const cache_key *key)
{
    size_t index = 0;
    while (index < count && !ct_same_key(&keys[index], key))
        index++;
    return index;
}

size_t ct_fuzz_program_keys(const fuzz_program *program, cache_key keys[static FUZZ_STEP_LIMIT])
{
    size_t count = 0;
    EACH_STEP (program, step) {
        if (fuzz_step_has_key(step) && ct_fuzz_key_index(keys, count, &step->key) == count)
            keys[count++] = step->key;
    }
    return count;
}

bool ct_fuzz_same_value(const ct_value *a, const ct_value *b)
{
    return a->size == b->size && a->flip == b->flip && a->head_size == b->head_size &&
           (a->repeats == b->repeats || a->size == a->head_size) &&
           memcmp(a->head, b->head, a->head_size) == 0;
}
