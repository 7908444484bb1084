/* Which jobs may run side by side, and in which worker. */
#include "supervisor/slots.h"

#include <errno.h>

/* A race leaves its processor idle at each handover, and in memory there is little else to it. */
static size_t usual_workers(const session *s)
{
    return s->settings.medium == CT_IN_MEMORY ? 3 : 2;
}

static bool wants_fake_clock(const session *s, const ct_case_def *def)
{
    return s->drives_clock && !(def->needs & CT_REAL_CLOCK);
}

bool keeps_files_of(const session *s, const ct_case_def *def)
{
    bool is_a_replay = def->needs & CT_SHOWS_ALL && !s->hurries;
    return s->store->keep && (def->claim || is_a_replay);
}

size_t session_running(const session *s)
{
    size_t running = 0;
    EACH_SLOT (s, each)
        running += each->def != NULL;
    return running;
}

bool session_has_room(const session *s, const ct_case_def *def)
{
    size_t running = session_running(s);
    size_t awake = 0;
    size_t searching = 0;
    unsigned needs = def->needs;
    EACH_SLOT (s, each) {
        needs |= each->def ? each->def->needs : 0;
        awake += each->def && !(each->def->needs & CT_ASLEEP);
        searching += each->def && each->def->needs & CT_BUSY_WORK;
    }
    if (needs & CT_ALONE)
        return running == 0;
    if (s->store->workers)
        return running < s->store->workers;
    /* Cases that wait for a real clock mostly sleep, so many can overlap. */
    bool waits = s->facts.traits.flags & CACHE_OWN_CLOCK && !s->drives_clock;
    return running < SESSION_WORKER_LIMIT && (waits || awake < usual_workers(s)) &&
           (searching < usual_workers(s) || !(def->needs & CT_BUSY_WORK));
}

static slot *best_slot(session *s, bool faked)
{
    slot *empty = NULL;
    slot *any = NULL;
    EACH_SLOT (s, each) {
        if (each->def)
            continue;
        if (each->worker.usable && each->worker.faked == faked)
            return each;
        any = each;
        if (!empty && !each->worker.usable)
            empty = each;
    }
    return empty ? empty : any;
}

void session_tolerate(session *s, ct_deviations tolerated)
{
    s->settings.tolerance = (ct_tolerance){tolerated, s->store->allowed};
}

const ct_shared *session_start(session *s, const ct_case_def *def, const void *payload, size_t size,
                               void *tag)
{
    bool faked = wants_fake_clock(s, def);
    slot *chosen = best_slot(s, faked);
    *chosen = (slot){chosen->worker, def, tag, ct_elapsed_us()};
    worker *w = &chosen->worker;
    if (!w->usable || w->faked != faked) {
        g_autofree char *clock_file =
            g_strdup_printf("%s/clock%td", s->settings.scratch, chosen - s->slots);
        if (!worker_start(w, s->store, &s->settings, faked ? clock_file : NULL)) {
            chosen->start_error = errno;
            return NULL;
        }
    }
    w->shared->narrates = s->store->verbose && !s->hurries;
    w->shared->keeps = keeps_files_of(s, def);
    w->shared->settings.tolerance = s->settings.tolerance;
    worker_assign(w, def->id, payload, size);
    return w->shared;
}
