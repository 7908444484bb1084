#include "supervisor/whereabouts.h"

#include "base/futex.h"
#include "base/proc.h"
#include "finding/describe.h"
#include "supervisor/symbols.h"

#include <string.h>

enum {
    LONGEST_WAIT_US = 1000000,
    STACKS_SHOWN = 3
};

static void ask(pid_t thread, void *expected)
{
    *(uint32_t *)expected += ct_ask_for_stack(thread);
}

void whereabouts_ask(const worker *w)
{
    _Atomic uint32_t *answers = &w->shared->stacks.answers;
    uint32_t expected = *answers;
    ct_proc_each_thread(w->pid, ask, &expected);
    int64_t until = ct_elapsed_us() + LONGEST_WAIT_US;
    for (uint32_t so_far; (so_far = *answers) < expected && ct_elapsed_us() < until;)
        ct_futex_wait(answers, so_far, LONGEST_WAIT_US / 100);
}

static char *named(char *frames, bool with_callee)
{
    frames[CT_FRAMES_SIZE - 1] = '\0';
    return name_frames(frames, with_callee);
}

static void add_stack(ct_failure *failure, const char *heading, const char *frames)
{
    g_auto(GStrv) lines = g_strsplit(frames, "\n", -1);
    for (char **line = lines; line[0] && line[1]; line++)
        CT_APPEND(failure->stacks, "%-*s %s\n", (int)strlen(heading), line == lines ? heading : "",
                  *line);
}

/* Those of calls come first. Threads that all wait in one place are shown once. */
static void tell_stacks(ct_failure *failure, ct_stacks *stacks)
{
    g_autoptr(GHashTable) shown = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool is_leak = failure->violation == CT_LEAK;
    for (int in_a_call = 1; in_a_call >= 0; in_a_call--) {
        for (size_t i = 0; i < MIN(stacks->count, CT_STACK_LIMIT); i++) {
            if (stacks->of[i].is_in_a_call != in_a_call || g_hash_table_size(shown) == STACKS_SHOWN)
                continue;
            char *frames = named(stacks->of[i].frames, !is_leak);
            if (g_hash_table_add(shown, frames))
                add_stack(failure,
                          is_leak     ? "Leaked at:"
                          : in_a_call ? "Stack:"
                                      : "Its own thread:",
                          frames);
        }
    }
}

void whereabouts_tell(ct_shared *shared)
{
    ct_failure *failure = &shared->outcome.failure;
    ct_violation violation = failure->violation;
    failure->stacks[0] = '\0';
    if (violation == CT_CRASH || violation == CT_HANG || violation == CT_LEAK)
        tell_stacks(failure, &shared->stacks);

    ct_history *history = &shared->history;
    bool any = false;
    for (size_t i = 0; shared->locates && i < MIN(failure->shown.count, CT_LINE_LIMIT); i++) {
        const ct_call *call = &history->calls[failure->shown.calls[i] % CT_HISTORY_LIMIT];
        ct_place *place = (ct_place *)ct_history_place(history, call);
        g_autofree char *frames = place ? named(place->frames, false) : NULL;
        if (place)
            CT_FORMAT(place->frames, "%s", frames);
        any |= place != NULL;
    }
    if (any)
        ct_describe_again(failure, history);
}
