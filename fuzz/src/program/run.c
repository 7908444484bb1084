#include "program/run.h"

#include "cases/cases.h"
#include "race/overlap.h"

enum {
    CALLS_BETWEEN_LOOKS_AT_THE_DEADLINE = 32
};

static const unsigned handles[FUZZ_ROUTE_COUNT] = {0, CT_SECOND_HANDLE, CT_OTHER_SPACE_HANDLE};

/* The names are as long and as alike as names can be, for a store that cuts them short. */
static void make_like_spaces(ct_case *t)
{
    char name[CT_SPACE_NAME_LIMIT + 1];
    ct_random_space_name(name, CT_SPACE_NAME_LIMIT);
    for (unsigned space = 0; space < CT_SPACES; space++) {
        name[CT_SPACE_NAME_LIMIT - 1] = (char)('a' + space);
        ct_make_space(t, space, name);
    }
    ct_note(t, "the spaces' names differ in their last letter");
}

static void begin(ct_case *t, const fuzz_program *program)
{
    bool two_spaces = false;
    EACH_STEP (program, step)
        two_spaces |= step->route == FUZZ_OTHER_SPACE;
    if (two_spaces)
        make_like_spaces(t);
    ct_open(t);

    /* T falls at the same point of a second in every run, for a store that rounds its times. */
    if (ct_claims(t, CACHE_OWN_CLOCK)) {
        cache_time start = ct_now(t);
        if (ct_clock_jumps(t))
            start += CT_SECOND - start % CT_SECOND + 437;
        ct_move_to(t, start);
        t->stage->origin = start;
    }
}

static cache_time time_of(const ct_case *t, int64_t offset, cache_time first, cache_time last)
{
    return CT_MIN(CT_MAX(t->stage->origin + offset, first), last);
}

static cache_time now_of(const ct_case *t, const fuzz_step *step)
{
    return time_of(t, step->at, CT_FIRST_TIME, CT_LAST_TIME - 1);
}

static cache_time expiry_of(const ct_case *t, const fuzz_step *step)
{
    if (!fuzz_step_writes(step))
        return 0;
    return time_of(t, step->expires, CT_FIRST_TIME + (step->action == CT_ADD), CT_LAST_TIME);
}

static void take_route(ct_case *t, const fuzz_step *step)
{
    if (step->route == FUZZ_SECOND_HANDLE)
        ct_need_claim(t, CACHE_SHARED);
    ct_use(t, 0, handles[step->route]);
    t->tight = step->tight;
    t->timeout_ms = step->patient ? 0 : CT_CALL_TIMEOUT_MS;
}

static void close_handle(ct_case *t, const fuzz_step *step)
{
    unsigned twin = step->route == FUZZ_FIRST_HANDLE ? CT_SECOND_HANDLE : 0;
    if (step->route == FUZZ_OTHER_SPACE || !t->handles[twin].open)
        ct_need_claim(t, CACHE_DURABLE);
    ct_close(t, handles[step->route]);
}

static bool has_time_left(const fuzz_trial *trial, int64_t wait_ms)
{
    return ct_elapsed_us() + wait_ms * 1000 < trial->deadline_us;
}

/* Each returns false once the trial is out of time. */
static bool move_clock(ct_case *t, const fuzz_trial *trial, const fuzz_step *step)
{
    cache_time now = now_of(t, step);
    if (!ct_clock_jumps(t) && !has_time_left(trial, now - ct_now(t)))
        return false;
    ct_move_to(t, now);
    return true;
}

static bool make_calls(ct_case *t, fuzz_trial *trial, const fuzz_step *step)
{
    cache_key key = step->key;
    uint64_t series = step->spread ? ct_hash(&key, sizeof key) : 0;
    bool plain = step->spread && ct_key_is_plain(&key);
    cache_time expires = expiry_of(t, step);
    for (uint32_t i = 0; i < step->calls; i++) {
        if (step->spread && i > 0)
            key = plain ? ct_plain_key(series + i) : ct_hashed_key(series + i);
        ct_judged_call(t, (ct_method)step->action, &key, &step->value, expires);
        if (++trial->calls % CALLS_BETWEEN_LOOKS_AT_THE_DEADLINE == 0 && !has_time_left(trial, 0))
            return false;
    }
    return true;
}

static bool make_calls_at_once(ct_case *t, fuzz_trial *trial, const fuzz_step *first, size_t count)
{
    ct_request requests[CT_RIVAL_LIMIT];
    for (size_t i = 0; i < count; i++) {
        const fuzz_step *step = &first[i];
        requests[i] = (ct_request){step->action, step->key, step->value, expiry_of(t, step)};
    }
    ct_judged_overlap(t, requests, count, first->pause);
    trial->calls += count;
    return has_time_left(trial, 0);
}

static void run(ct_case *t, void *argument)
{
    fuzz_trial *trial = argument;
    const fuzz_program *program = &trial->program;
    trial->reached = 0;
    begin(t, program);
    for (bool going = true; going && trial->reached < program->count;) {
        const fuzz_step *step = &program->steps[trial->reached];
        size_t count = ct_fuzz_overlap_size(program, step);
        trial->reached += (uint32_t)count;
        if (step->action == CT_DROP) {
            ct_start_afresh(t);
            ct_note(t, "in a new space, after calls on an earlier one");
            begin(t, program);
        } else if (step->action == CT_CLOSE) {
            close_handle(t, step);
        } else {
            take_route(t, step);
            going =
                move_clock(t, trial, step) && (count > 1 ? make_calls_at_once(t, trial, step, count)
                                                         : make_calls(t, trial, step));
        }
    }
}

ct_status ct_fuzz_attempt(ct_case *t, fuzz_trial *trial)
{
    return ct_attempt(t, run, trial);
}

bool ct_fuzz_trial_so_far(const fuzz_trial *trial, fuzz_program *program)
{
    size_t flawed_step;
    ct_fuzz_program_copy(program, &trial->program);
    program->count = CT_MIN(program->count, trial->reached);
    return !ct_fuzz_program_flaw(program, &flawed_step);
}
