#include "program/replay.h"
#include "shrink/passes.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_ROUNDS = 6,
    USUAL_STEPS = 5,
    FEW_STEPS = 40 /* a longer program is not worth polishing */
};

static bool is_dear(const fuzz_step *step)
{
    return step->calls > 100 || step->value.size > 64 * CT_KIB;
}

/* Polishing a short program is not worth the whole wait if each try is slow. */
static bool has_time(const fuzz_shrinker *s)
{
    bool slow = false;
    EACH_STEP (s->best, step)
        slow |= is_dear(step);
    int64_t allowed = s->deadline_us - s->began_us;
    return ct_elapsed_us() - s->began_us <
           (slow && s->best->count <= USUAL_STEPS ? allowed / 3 : allowed);
}

bool ct_shrink_offer(fuzz_shrinker *s)
{
    size_t flawed_step;
    bool differs =
        s->candidate->count != s->best->count ||
        /* NOLINTNEXTLINE(*-memory-comparison): padding can only cost one more test */
        memcmp(s->candidate->steps, s->best->steps, s->best->count * sizeof(fuzz_step)) != 0;
    bool better = differs && !ct_fuzz_program_flaw(s->candidate, &flawed_step) && has_time(s) &&
                  s->fails(s->user, s->candidate);
    if (better)
        ct_fuzz_program_copy(s->best, s->candidate);
    else
        ct_fuzz_program_copy(s->candidate, s->best);
    s->improved |= better;
    return better;
}

void ct_shrink_number(fuzz_shrinker *s, uint32_t least, uint32_t current, size_t step,
                      void (*edit)(fuzz_shrinker *s, size_t step, uint32_t number))
{
    /* The two ends come first: most numbers either do not matter or are as small as can be. */
    for (int tries = 0; least < current && step < s->best->count; tries++) {
        uint32_t number = tries == 0 ? least : tries == 1 ? current - 1 : (least + current) / 2;
        edit(s, step, number);
        if (ct_shrink_offer(s))
            current = number;
        else
            least = number + 1;
    }
}

static void remove_steps(fuzz_program *program, size_t first, size_t end)
{
    /* Calls that had joined the first are left to overlap each other. */
    if (end < program->count && !program->steps[first].joins && program->steps[end].joins) {
        program->steps[end].joins = false;
        program->steps[end].pause = program->steps[first].pause;
    }
    memmove(&program->steps[first], &program->steps[end],
            (program->count - end) * sizeof(fuzz_step));
    program->count -= (uint32_t)(end - first);
}

static void keep_to_the_last_key(fuzz_shrinker *s)
{
    fuzz_program *candidate = s->candidate;
    if (candidate->count == 0)
        return;
    cache_key key = candidate->steps[candidate->count - 1].key;
    for (size_t i = candidate->count; i-- > 0;) {
        const fuzz_step *step = &candidate->steps[i];
        if (fuzz_step_has_key(step) && !ct_same_key(&step->key, &key))
            remove_steps(candidate, i, i + 1);
    }
    ct_shrink_offer(s);
}

static void keep_to_the_last_steps(fuzz_shrinker *s)
{
    for (size_t kept = 1; kept < s->best->count; kept *= 2) {
        remove_steps(s->candidate, 0, s->best->count - kept);
        if (ct_shrink_offer(s))
            return;
    }
}

/* Every later try pays for such steps, so it is settled first which of them are needed. */
static void keep_to_dear_steps(fuzz_shrinker *s)
{
    for (size_t i = s->candidate->count; i-- > 1;) {
        if (!is_dear(&s->candidate->steps[i - 1]))
            remove_steps(s->candidate, i - 1, i);
    }
    ct_shrink_offer(s);
    for (size_t i = 0; i < s->best->count;) {
        if (is_dear(&s->best->steps[i]))
            remove_steps(s->candidate, i, i + 1);
        i += !ct_shrink_offer(s);
    }
}

/* For a fault that comes with the number of calls, whatever they are. */
static void repeat_the_last_step(fuzz_shrinker *s)
{
    uint32_t calls = 0;
    EACH_STEP (s->best, step)
        calls += step->calls;
    remove_steps(s->candidate, 0, s->best->count - 1);
    s->candidate->steps[0].calls = fuzz_step_is_call(s->candidate->steps) ? calls : 1;
    ct_shrink_offer(s);
}

static void remove_runs(fuzz_shrinker *s)
{
    for (size_t length = s->best->count; length > 0;
         length = length > 4 ? length / 2 : length - 1) {
        size_t stride = length > 4 ? length : 1;
        for (size_t first = 0; first + length <= s->best->count;) {
            remove_steps(s->candidate, first, first + length);
            first += ct_shrink_offer(s) ? 0 : stride;
        }
    }
}

static void loosen(fuzz_step *step)
{
    step->tight = false;
}

static void give_a_timeout(fuzz_step *step)
{
    step->patient = false;
}

static void take_the_first_handle(fuzz_step *step)
{
    step->route = FUZZ_FIRST_HANDLE;
}

static void run_alone(fuzz_step *step)
{
    step->joins = false;
    step->pause = 0;
}

static void call_once(fuzz_step *step)
{
    step->calls = 1;
    step->spread = false;
}

static void set_for_add(fuzz_step *step)
{
    step->action = step->action == CT_ADD ? CT_SET : step->action;
}

static void delete_for_delete_if(fuzz_step *step)
{
    if (step->action == CT_DELETE_IF) {
        step->action = CT_DELETE;
        step->value = (ct_value){0};
    }
}

static void get_for_any(fuzz_step *step)
{
    if (fuzz_step_has_key(step)) {
        step->action = CT_GET;
        step->value = (ct_value){0};
        step->expires = 0;
    }
}

/* Often no detail matters, and one try then spares many that would each crash or hang. */
static void make_all_plain(fuzz_shrinker *s)
{
    EACH_STEP (s->candidate, step) {
        *step = (fuzz_step){step->action, .calls = 1};
        step->key = fuzz_step_has_key(step) ? fuzz_usual_key(0) : step->key;
        step->value = fuzz_step_has_value(step) ? ct_text("a") : step->value;
        step->expires = fuzz_step_writes(step) ? CT_SECOND : 0;
    }
    ct_shrink_offer(s);
}

static void simplify_steps(fuzz_shrinker *s)
{
    static void (*const edits[])(fuzz_step *) = {
        run_alone, loosen,      give_a_timeout,       take_the_first_handle,
        call_once, set_for_add, delete_for_delete_if, get_for_any};
    for (size_t edit = 0; edit < CT_COUNT(edits); edit++) {
        EACH_STEP (s->candidate, step)
            edits[edit](step);
        ct_shrink_offer(s);
        for (size_t i = 0; i < s->best->count && s->best->count <= FEW_STEPS; i++) {
            edits[edit](&s->candidate->steps[i]);
            ct_shrink_offer(s);
        }
    }
}

static void set_calls(fuzz_shrinker *s, size_t step, uint32_t calls)
{
    s->candidate->steps[step].calls = calls;
}

void ct_fuzz_shrink(fuzz_program *program, fuzz_test *fails, void *user, int64_t deadline_us)
{
    fuzz_shrinker s = {program,         ct_fuzz_program_new(), fails,           user,
                       ct_elapsed_us(), deadline_us,           .improved = true};
    ct_fuzz_program_copy(s.candidate, program);
    keep_to_the_last_key(&s);
    keep_to_the_last_steps(&s);
    keep_to_dear_steps(&s);
    make_all_plain(&s);
    for (int round = 0; round < MOST_ROUNDS && s.improved; round++) {
        s.improved = false;
        remove_runs(&s);
        if (program->count > USUAL_STEPS)
            repeat_the_last_step(&s);
        simplify_steps(&s);
        if (program->count > FEW_STEPS)
            continue;
        for (size_t i = 0; i < program->count; i++)
            ct_shrink_number(&s, 2, program->steps[i].calls, i, set_calls);
        ct_shrink_values(&s);
        ct_shrink_keys(&s);
        ct_shrink_times(&s);
    }
    free(s.candidate);
}
