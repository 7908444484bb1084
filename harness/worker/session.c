#include "worker/session.h"

#include "command/cli.h"
#include "explain/describe.h"
#include "run/spaces.h"
#include "worker/faketime.h"
#include "worker/reaper.h"
#include "worker/secrets.h"
#include "worker/worker.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    USUAL_WORKERS = 2,
    TICK_MS = 100,
    PARTING_MS = 2500
};

typedef struct slot {
    worker worker;
    const ct_case_def *def; /* of the job under way, or NULL */
    void *tag;
    int64_t began_us;
    uint64_t pulse;
    int64_t still_us; /* since the pulse last changed */
    int start_error;
} slot;

struct session {
    const subject *store;
    ct_settings settings;
    store_facts facts;
    bool drives_clock; /* libfaketime reaches the store's own clock */
    bool has_hung[CT_NOTE];
    int signals;
    int heeded_interruptions;
    slot slots[SESSION_WORKER_LIMIT];
    GPtrArray *secrets;
    GArray *leftovers; /* of space_name: those whose worker died before it could drop them */
    job_result result;
};

#define EACH_SLOT(s, each) \
    for (slot * (each) = (slot *)(s)->slots; (each) < (s)->slots + SESSION_WORKER_LIMIT; (each)++)

static bool wants_fake_clock(const session *s, const ct_case_def *def)
{
    return s->drives_clock && !(def->needs & CT_REAL_CLOCK);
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
    size_t searching = 0;
    unsigned needs = def->needs;
    EACH_SLOT (s, each) {
        needs |= each->def ? each->def->needs : 0;
        searching += each->def && each->def->needs & CT_BUSY_WORK;
    }
    if (needs & CT_ALONE)
        return running == 0;
    if (s->store->workers)
        return running < s->store->workers;
    /* Cases that wait for a real clock mostly sleep, so many can overlap. */
    bool waits = s->facts.traits.flags & CACHE_OWN_CLOCK && !s->drives_clock;
    return running < (waits ? SESSION_WORKER_LIMIT : USUAL_WORKERS) &&
           (searching < USUAL_WORKERS || !(def->needs & CT_BUSY_WORK));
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

const ct_stage *session_start(session *s, const ct_case_def *def, const void *payload, size_t size,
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
    worker_assign(w, def->id, payload, size);
    return w->stage;
}

void session_adopt_space(session *s, const char *name)
{
    /* The store may have written over the name, and only our own spaces may be dropped. */
    space_name left = {0};
    CT_FORMAT(left.text, "%.*s", CT_SPACE_NAME_LIMIT, name);
    if (g_regex_match_simple("^ct_[a-z0-9_]{8,}$", left.text, G_REGEX_RAW, 0))
        g_array_append_val(s->leftovers, left);
}

static void keep_leftovers(session *s, ct_stage *stage)
{
    for (size_t i = 0; stage && i < CT_SPACES; i++) {
        session_adopt_space(s, stage->spaces[i]);
        stage->spaces[i][0] = '\0';
    }
}

static void clean_text(const session *s, char *text, size_t capacity)
{
    text[capacity - 1] = '\0';
    secrets_scrub(s->secrets, text);
    for (; *text; text++)
        *text = g_ascii_isprint(*text) ? *text : '?';
}

#define CLEAN(s, array) clean_text(s, array, sizeof(array))

static void clean_outcome(const session *s, ct_outcome *outcome)
{
    if (outcome->status < CT_PASS || outcome->status > CT_OUT_OF_BUDGET) {
        *outcome = (ct_outcome){.status = CT_FAIL};
        CT_FORMAT(outcome->message, "the store wrote over memory that is not its own");
    }
    CLEAN(s, outcome->message);
    CLEAN(s, outcome->often);
    outcome->exhibit.count = MIN(outcome->exhibit.count, CT_EXHIBIT_LIMIT);
    for (size_t i = 0; i < outcome->exhibit.count; i++) {
        CLEAN(s, outcome->exhibit.lines[i].answer);
        CLEAN(s, outcome->exhibit.lines[i].remark);
    }
}

static const job_result *conclude(session *s, slot *ended, bool died)
{
    worker *w = &ended->worker;
    job_result *result = &s->result;
    g_free(result->last_words);
    *result = (job_result){.def = ended->def,
                           .tag = ended->tag,
                           .died = died,
                           .took_us = ct_elapsed_us() - ended->began_us};
    ended->def = NULL;
    if (ended->start_error) {
        result->outcome.status = CT_OUT_OF_BUDGET;
        CT_FORMAT(result->outcome.message, "cannot start a process: %s",
                  g_strerror(ended->start_error));
        return result;
    }
    result->stage = w->stage;
    result->outcome = w->stage->outcome;
    clean_outcome(s, &result->outcome);
    keep_leftovers(s, w->stage);

    bool failed = result->outcome.status == CT_FAIL;
    secrets_scrub(s->secrets, w->printed->str);
    if (failed && (died || w->stage->peer_died) && w->printed->len) {
        g_autofree char *words = worker_last_words(w);
        result->last_words = cli_printable(words);
    }
    /* What broke one case should not break the next, but a command may be slow to start. */
    if (failed && !s->store->exec && !s->store->valgrind)
        worker_kill(w, false);
    return result;
}

static const job_result *conclude_death(session *s, slot *ended, int status)
{
    ct_stage *stage = ended->worker.stage;
    if (stage->finished && status == 0)
        return conclude(s, ended, false);

    char ending[64];
    ct_ending_text(ending, sizeof ending, status);
    if (s->store->valgrind && WIFEXITED(status) && WEXITSTATUS(status) == MEMCHECK_EXIT)
        CT_FORMAT(ending, "made an error that memcheck reports");
    if (s->store->is_fuzz_target && strstr(ended->worker.printed->str, "Sanitizer: "))
        CT_FORMAT(ending, "was stopped by a sanitizer");
    ct_explain_interruption(stage, ending);
    return conclude(s, ended, true);
}

static const job_result *reap(session *s)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        EACH_SLOT (s, each) {
            if (each->worker.pid != pid)
                continue;
            worker_kill(&each->worker, true);
            if (each->def)
                return conclude_death(s, each, status);
        }
    }
    return NULL;
}

/* Once a method has hung, the verdict is in, and there is no need to wait as long again. */
static const job_result *check_for_hang(session *s, slot *busy, int64_t waited_us)
{
    uint64_t pulse = worker_pulse(&busy->worker);
    busy->still_us = pulse == busy->pulse ? busy->still_us + waited_us : 0;
    busy->pulse = pulse;

    const ct_call *call = ct_call_under_way(busy->worker.stage);
    bool *has_hung = call && call->action < CT_NOTE ? &s->has_hung[call->action] : NULL;
    int64_t limit_s =
        s->store->hang_s ? s->store->hang_s : SESSION_USUAL_HANG_S << 2 * s->store->valgrind;
    if (has_hung && *has_hung)
        limit_s = MAX(limit_s / 8, 1);
    if (busy->still_us < limit_s * G_USEC_PER_SEC)
        return NULL;

    if (has_hung)
        *has_hung = true;
    worker_kill(&busy->worker, false);
    g_autofree char *what = g_strdup_printf("hung: no answer in %" G_GINT64_FORMAT " s", limit_s);
    ct_explain_interruption(busy->worker.stage, what);
    conclude(s, busy, true);
    s->result.hung = true;
    return &s->result;
}

static void wait_for_news(session *s)
{
    struct pollfd fds[1 + 2 * SESSION_WORKER_LIMIT] = {{s->signals, POLLIN, 0}};
    nfds_t count = 1;
    EACH_SLOT (s, each) {
        if (each->worker.pid) {
            fds[count++] = (struct pollfd){each->worker.control, POLLIN, 0};
            fds[count++] = (struct pollfd){each->worker.output, POLLIN, 0};
        }
    }
    poll(fds, count, TICK_MS);
    reaper_interruptions();
}

static const job_result *find_ended(session *s, int64_t waited_us)
{
    EACH_SLOT (s, each) {
        bool done = each->worker.pid && worker_listen(&each->worker);
        if (each->def && (done || each->start_error))
            return conclude(s, each, false);
    }
    const job_result *result = reap(s);
    EACH_SLOT (s, each) {
        if (!result && each->def)
            result = check_for_hang(s, each, waited_us);
    }
    return result;
}

const job_result *session_await(session *s)
{
    int64_t checked = ct_elapsed_us();
    const job_result *result = find_ended(s, 0);
    for (int64_t until = checked + TICK_MS * 1000; !result && checked < until;) {
        if (session_interrupted(s))
            break;
        wait_for_news(s);
        int64_t now = ct_elapsed_us();
        /* Time in which the command itself was stopped is not the store's. */
        result = find_ended(s, MIN(now - checked, 2 * TICK_MS * 1000));
        checked = now;
    }
    return result;
}

const job_result *session_run(session *s, const ct_case_def *def, const void *payload, size_t size)
{
    session_start(s, def, payload, size, NULL);
    const job_result *result = NULL;
    while (!result && !session_interrupted(s))
        result = session_await(s);
    return result;
}

void session_cancel(session *s)
{
    EACH_SLOT (s, each) {
        worker_kill(&each->worker, false);
        keep_leftovers(s, each->worker.stage);
        each->def = NULL;
    }
}

bool session_interrupted(const session *s)
{
    return reaper_interruptions() > s->heeded_interruptions;
}

const store_facts *session_facts(const session *s)
{
    return &s->facts;
}

static bool learn_facts(session *s)
{
    s->settings.traits_known = true; /* the chore learns them itself, a step at a time */
    const job_result *result = session_run(s, &ct_chore_meet_store, NULL, 0);
    if (!result)
        return false;
    if (result->stage)
        memcpy(&s->facts, result->stage->payload, sizeof s->facts);
    /* Whatever goes wrong after the open is for the cases to find. */
    if (!result->stage || !s->facts.opens) {
        cli_refuse("%s: %s", s->store->exec ? "the store" : s->store->store,
                   result->outcome.message);
        if (result->last_words)
            fprintf(stderr, "It printed:\n%s", result->last_words);
        return false;
    }
    g_autofree char *name = g_strndup(s->facts.name, sizeof s->facts.name - 1);
    g_autofree char *printable = cli_printable(g_strdelimit(name, "\n", ' '));
    g_utf8_strncpy(s->facts.name, printable, (sizeof s->facts.name - 1) / 4);
    s->settings.traits = s->facts.traits = result->stage->settings.traits;
    s->settings.traits_known = result->stage->settings.traits_known;

    if (s->facts.traits.flags & CACHE_OWN_CLOCK && s->settings.faketime[0]) {
        s->drives_clock = true;
        result = session_run(s, &ct_chore_try_fake_clock, NULL, 0);
        s->drives_clock = result && result->outcome.status == CT_PASS;
    }
    return result;
}

session *session_open(const subject *store)
{
    g_autofree char *pattern = g_build_filename(g_get_tmp_dir(), "cachetest-XXXXXX", NULL);
    g_autofree char *scratch = g_canonicalize_filename(pattern, NULL);
    session *s = g_new(session, 1);
    *s = (session){
        .store = store,
        .settings = {.has_target = store->target,
                     .seed = store->seed,
                     .depth = store->depth,
                     .partial = store->partial,
                     .remote = store->exec},
        .signals = reaper_start(),
        .secrets = g_ptr_array_new_with_free_func(g_free),
        .leftovers = g_array_new(FALSE, FALSE, sizeof(space_name)),
    };
    secrets_collect(s->secrets, store->target);
    secrets_collect(s->secrets, store->exec);
    CT_FORMAT(s->settings.target, "%s", store->target ? store->target : "");
    CT_FORMAT(s->settings.faketime, "%s",
              store->valgrind || store->is_fuzz_target ? "" : find_faketime());

    errno = ENAMETOOLONG;
    if (strlen(scratch) < sizeof s->settings.scratch && g_mkdtemp(scratch))
        CT_FORMAT(s->settings.scratch, "%s", scratch);
    else
        cli_refuse("cannot make a folder in %s: %s", g_get_tmp_dir(), g_strerror(errno));
    if (s->settings.scratch[0] && learn_facts(s))
        return s;
    session_close(s);
    return NULL;
}

static bool any_alive(const session *s)
{
    EACH_SLOT (s, each) {
        if (each->worker.pid)
            return true;
    }
    return false;
}

/* An idle worker gets to exit by itself, and so to write out a store's coverage or logs. */
static void end_workers(session *s)
{
    EACH_SLOT (s, each) {
        if (each->def) {
            worker_kill(&each->worker, false);
            keep_leftovers(s, each->worker.stage);
        }
        each->def = NULL;
        worker_dismiss(&each->worker);
    }
    int64_t until = ct_elapsed_us() + PARTING_MS * 1000;
    while (any_alive(s) && ct_elapsed_us() < until && !session_interrupted(s)) {
        wait_for_news(s);
        find_ended(s, 0);
    }
    EACH_SLOT (s, each)
        worker_free(&each->worker);
}

void session_close(session *s)
{
    s->heeded_interruptions = reaper_interruptions();
    end_workers(s);
    if (s->leftovers->len && s->facts.has[CT_DROP]) {
        space_name end = {0};
        g_array_set_size(s->leftovers, MIN(s->leftovers->len, CT_MIB / sizeof end - 1));
        g_array_append_val(s->leftovers, end);
        s->drives_clock = false;
        session_run(s, &ct_chore_drop_spaces, s->leftovers->data, s->leftovers->len * sizeof end);
        end_workers(s);
    }
    reaper_sweep(0);
    if (s->settings.scratch[0])
        ct_remove_tree(s->settings.scratch);
    g_ptr_array_unref(s->secrets);
    g_array_unref(s->leftovers);
    g_free(s->result.last_words);
    g_free(s);
    reaper_stop();
}
