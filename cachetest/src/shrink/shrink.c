#include "shrink/passes.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_ROUNDS = 6,
    USUAL_STEPS = 5,
    FEW_STEPS = 40 /* a longer program is not worth polishing */
};

static bool is_dear(const ct_step *step)
{
    return step->again >= 100 || step->value.size > 64 * CT_KIB;
}

/* Polishing a short program is not worth the whole wait if each try is slow. */
static bool has_time(const ct_shrinker *s)
{
    bool slow = false;
    EACH_STEP (s->best, step)
        slow |= is_dear(step);
    int64_t allowed = s->how->deadline_us - s->began_us;
    return ct_elapsed_us() - s->began_us <
           (slow && s->best->count <= USUAL_STEPS ? allowed / 3 : allowed);
}

bool ct_shrink_offer(ct_shrinker *s)
{
    size_t flawed_step;
    bool differs =
        s->candidate->count != s->best->count ||
        /* NOLINTNEXTLINE(*-memory-comparison): padding can only cost one more test */
        memcmp(s->candidate->steps, s->best->steps, s->best->count * sizeof(ct_step)) != 0;
    s->ran_out_of_time |= differs && !has_time(s);
    bool better = differs && s->candidate->count && !s->ran_out_of_time &&
                  !ct_program_flaw(s->candidate, &flawed_step) &&
                  s->how->fails(s->how->user, s->candidate);
    if (better)
        ct_program_copy(s->best, s->candidate);
    else
        ct_program_copy(s->candidate, s->best);
    s->improved |= better;
    return better;
}

void ct_shrink_number(ct_shrinker *s, uint32_t least, uint32_t current, size_t step,
                      void (*edit)(ct_shrinker *s, size_t step, uint32_t number))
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

bool ct_shrink_every_step(ct_shrinker *s, ct_edit *edit)
{
    EACH_STEP (s->candidate, step)
        edit(step);
    return ct_shrink_offer(s);
}

void ct_shrink_each_step(ct_shrinker *s, ct_edit *edit)
{
    ct_shrink_every_step(s, edit);
    for (size_t i = 0; i < s->best->count && s->best->count <= FEW_STEPS; i++) {
        edit(&s->candidate->steps[i]);
        ct_shrink_offer(s);
    }
}

/* In one pass, since a program may be long. No step of an overlap is taken. */
static void keep_only(ct_shrinker *s, bool (*is_kept)(const ct_step *step, const ct_step *last))
{
    ct_program *candidate = s->candidate;
    candidate->count = 0;
    EACH_STEP (s->best, step) {
        if (ct_is_in_an_overlap(s->best, step) ||
            is_kept(step, &s->best->steps[s->best->count - 1]))
            ct_program_add(candidate, *step);
    }
    ct_shrink_offer(s);
}

static bool is_on_the_last_key(const ct_step *step, const ct_step *last)
{
    return !ct_is(step->op, CT_TAKES_KEY) || step->injection.action ||
           ct_same_key(&step->key, &last->key);
}

static bool is_more_than_a_read(const ct_step *step, const ct_step *last)
{
    return step == last || step->injection.action || (step->op != CT_GET && step->op != CT_OPEN);
}

static bool is_dear_or_last(const ct_step *step, const ct_step *last)
{
    return step == last || is_dear(step);
}

static void keep_to_the_last_steps(ct_shrinker *s)
{
    for (size_t kept = 1; kept < s->best->count && !s->ran_out_of_time; kept *= 2) {
        ct_program_remove(s->candidate, 0, s->best->count - kept);
        if (ct_shrink_offer(s))
            return;
    }
}

/* Every later try pays for such steps, so it is settled first which of them are needed. */
static void keep_to_dear_steps(ct_shrinker *s)
{
    keep_only(s, is_dear_or_last);
    for (size_t i = 0; i < s->best->count && s->best->count <= FEW_STEPS;) {
        if (is_dear(&s->best->steps[i]))
            ct_program_remove(s->candidate, i, i + 1);
        i += !ct_shrink_offer(s);
    }
}

/*
 * For a fault that comes with the number of calls, whatever they are. Those of each of the
 * operations become one step, and the last step is made as often as any.
 */
static bool fold(ct_shrinker *s, unsigned operations, bool spread)
{
    ct_program *folded = s->candidate;
    const ct_step *last = &s->best->steps[s->best->count - 1];
    ct_step *step_of[CT_OPERATION_COUNT] = {0};
    uint32_t calls = 0;
    folded->count = 0;
    EACH_STEP (s->best, step) {
        ct_step **like = &step_of[step->op];
        calls += 1 + step->again;
        if (*like && step != last)
            (*like)->again += ct_is(step->op, CT_TAKES_KEY) ? 1 + step->again : 0;
        else if (operations >> step->op & 1 || step == last)
            *like = ct_program_add(folded, *step);
    }
    uint32_t most = operations ? 0 : calls - 1;
    EACH_STEP (folded, step) {
        bool has_key = ct_is(step->op, CT_TAKES_KEY);
        most = CT_MAX(most, step->again);
        if (step == &folded->steps[folded->count - 1] && ct_is(step->op, CT_METHOD))
            step->again = spread || !operations ? most : 0;
        step->spread = spread && has_key && step->again;
        step->key = has_key && operations ? ct_plain_key(0) : step->key;
    }
    return ct_shrink_offer(s);
}

/* The sets that fill a store become one step, and the steps after them keep their own keys. */
static bool fold_first_sets(ct_shrinker *s)
{
    uint32_t sets = 0;
    while (sets < s->best->count && s->best->steps[sets].op == CT_SET &&
           !s->best->steps[sets].again)
        sets++;
    if (sets <= USUAL_STEPS)
        return false;
    s->candidate->steps[0].again = sets - 1;
    s->candidate->steps[0].spread = true;
    ct_program_remove(s->candidate, 1, sets);
    return ct_shrink_offer(s);
}

static void fold_into_repeats(ct_shrinker *s)
{
    const unsigned sets = 1U << CT_SET;
    const unsigned all_but_reads = ~(1U << CT_GET | 1U << CT_OPEN);
    if (s->best->count > USUAL_STEPS && !ct_program_is_concurrent(s->best))
        (void)(fold(s, 0, false) || fold(s, sets, true) || fold(s, all_but_reads, true) ||
               fold(s, ~0U, false) || fold_first_sets(s));
}

static void remove_runs(ct_shrinker *s)
{
    for (size_t length = s->best->count; length > 0;
         length = length > 4 ? length / 2 : length - 1) {
        size_t stride = length > 4 ? length : 1;
        for (size_t first = 0; first + length <= s->best->count && !s->ran_out_of_time;) {
            ct_program_remove(s->candidate, first, first + length);
            first += ct_shrink_offer(s) ? 0 : stride;
        }
    }
}

static void make_ordinary(ct_step *step)
{
    step->tight = step->patient = step->hasty = step->newcomer = step->binding = false;
    step->skew = 0;
}

static void call_once(ct_step *step)
{
    step->again = 0;
    step->spread = false;
}

static void count_by_one(ct_step *step)
{
    step->by = ct_is(step->op, CT_COUNTS);
}

static void make_plainer(ct_step *step)
{
    ct_step_become(step, ct_operations[step->op].plainer);
}

static void make_lock_plainer(ct_step *step)
{
    if (ct_is(step->op, CT_FOR_LOCKS))
        make_plainer(step);
}

static void make_a_read(ct_step *step)
{
    if (ct_is(step->op, CT_TAKES_KEY))
        ct_step_become(step, CT_GET);
}

/* Often no detail matters, and one try then spares many that would each crash or hang. */
static void make_all_plain(ct_step *step)
{
    if (!ct_is(step->op, CT_METHOD))
        return;
    ct_operation op = step->op;
    *step = (ct_step){.key = ct_plain_key(0), .value = ct_text("a"), .expires = CT_SECOND, .by = 1};
    ct_step_become(step, op);
}

static void set_calls(ct_shrinker *s, size_t step, uint32_t calls)
{
    s->candidate->steps[step].again = calls - 1;
}

static void cut_roughly(ct_shrinker *s)
{
    ct_shrink_to_a_sequence(s);
    ct_shrink_cuts(s);
    keep_only(s, is_on_the_last_key);
    keep_only(s, is_more_than_a_read);
    if (ct_program_is_concurrent(s->best) && s->best->count <= FEW_STEPS)
        return;
    if (s->best->count > FEW_STEPS)
        fold_into_repeats(s);
    keep_to_the_last_steps(s);
    keep_to_dear_steps(s);
    if (!ct_program_is_concurrent(s->best))
        ct_shrink_every_step(s, make_all_plain);
}

bool ct_shrink(ct_program *program, const ct_shrinking *how)
{
    static ct_edit *const edits[] = {make_ordinary, call_once,   make_lock_plainer,
                                     make_plainer,  make_a_read, count_by_one};
    ct_shrinker s = {program, ct_program_new(), how, ct_elapsed_us(), .improved = program->count};
    ct_program_copy(s.candidate, program);
    cut_roughly(&s);
    for (int round = 0; round < MOST_ROUNDS && s.improved && !s.ran_out_of_time; round++) {
        s.improved = false;
        remove_runs(&s);
        fold_into_repeats(&s);
        ct_shrink_clients(&s);
        for (size_t i = 0; i < CT_COUNT(edits); i++)
            ct_shrink_each_step(&s, edits[i]);
        if (program->count > FEW_STEPS)
            continue;
        for (size_t i = 0; i < program->count; i++)
            ct_shrink_number(&s, 2, program->steps[i].again + 1, i, set_calls);
        ct_shrink_losses(&s);
        ct_shrink_values(&s);
        ct_shrink_keys(&s);
        ct_shrink_times(&s);
    }
    free(s.candidate);
    return !s.ran_out_of_time;
}
