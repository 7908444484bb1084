/* Opening and closing a session: meeting the store, and clearing up after it. */
#include "supervisor/session.h"

#include "base/folders.h"
#include "base/proc.h"
#include "search/budget.h"
#include "supervisor/disrupter.h"
#include "supervisor/faketime.h"
#include "supervisor/last_words.h"
#include "supervisor/outage.h"
#include "supervisor/reaper.h"
#include "supervisor/secrets.h"
#include "supervisor/slots.h"
#include "terminal/cli.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PARTING_MS = 2500
};

bool is_our_space(const char *name)
{
    return *name && strnlen(name, CT_SPACE_NAME_LIMIT + 1) <= CT_SPACE_NAME_LIMIT &&
           g_regex_match_simple("^ct_[a-z0-9_]{8,}$", name, G_REGEX_RAW, 0);
}

void session_adopt_space(session *s, const char *name)
{
    space_name left = {0};
    CT_FORMAT(left.text, "%.*s", CT_SPACE_NAME_LIMIT, name);
    if (is_our_space(left.text))
        g_array_append_val(s->leftovers, left);
}

void session_keep_leftovers(session *s, ct_shared *shared)
{
    for (size_t i = 0; shared && i < CT_SPACES; i++) {
        session_adopt_space(s, shared->spaces[i]);
        shared->spaces[i][0] = '\0';
    }
}

const job_result *session_run_until(session *s, const ct_case_def *def, const void *payload,
                                    size_t size, int64_t deadline_us)
{
    const job_result *result = NULL;
    bool has_time = !deadline_us || ct_elapsed_us() < deadline_us;
    if (has_time && !session_interrupted(s))
        session_start(s, def, payload, size, NULL);
    while (!result && has_time && !session_interrupted(s)) {
        result = session_await(s);
        has_time = !deadline_us || ct_elapsed_us() < deadline_us;
    }
    if (!result && !has_time)
        session_cancel(s);
    return result;
}

const job_result *session_run(session *s, const ct_case_def *def, const void *payload, size_t size)
{
    return session_run_until(s, def, payload, size, 0);
}

void session_hurry(session *s, bool hurries)
{
    s->hurries = hurries;
}

bool session_drives_clock(const session *s)
{
    return s->drives_clock;
}

static bool any_calling(const session *s)
{
    EACH_SLOT (s, each) {
        if (each->def && each->worker.pid && ct_call_under_way(each->worker.shared))
            return true;
    }
    return false;
}

/* A server goes on with the request of a client that is killed, and would undo a drop with it. */
static void let_calls_end(session *s)
{
    ct_medium medium = s->settings.medium;
    if (!s->facts.has[CT_DROP] || medium == CT_IN_MEMORY || medium == CT_ON_FILES ||
        !session_running(s))
        return;
    EACH_SLOT (s, each) {
        if (each->def && each->worker.pid)
            each->worker.shared->halted = true;
    }
    int interruptions = reaper_interruptions();
    int64_t until = ct_elapsed_us() + PARTING_MS * 1000;
    do
        ct_sleep_us(1000);
    while (any_calling(s) && ct_elapsed_us() < until && reaper_interruptions() == interruptions);
}

static void abandon(session *s, slot *place)
{
    worker_kill(&place->worker, false);
    session_keep_leftovers(s, place->worker.shared);
    place->def = NULL;
}

void session_cancel(session *s)
{
    let_calls_end(s);
    EACH_SLOT (s, each)
        abandon(s, each);
    disrupter_settle(s);
}

bool session_disruption_failed(const session *s)
{
    return s->disruption_failed;
}

bool session_interrupted(const session *s)
{
    return reaper_interruptions() > s->heeded_interruptions;
}

const store_facts *session_facts(const session *s)
{
    return &s->facts;
}

static void refuse_store(const subject *store, const job_result *opening)
{
    const char *words = opening->last_words;
    g_autofree char *cause = store->exec && words ? last_words_cause(words) : NULL;
    cli_refuse("%s: %s%s%s", store->exec ? "the store" : store->store,
               opening->outcome.failure.message, cause ? ", saying: " : "", cause ? cause : "");
    if (words && !cause)
        fprintf(stderr, "It printed:\n%s", words);
}

static bool learn_facts(session *s)
{
    s->settings.traits_known = true; /* the job learns them itself, a step at a time */
    const job_result *result = session_run(s, &ct_meet_store_job, NULL, 0);
    if (!result)
        return false;
    if (result->shared)
        memcpy(&s->facts, result->shared->payload, sizeof s->facts);
    /* Whatever goes wrong after the open is for the cases to find. */
    if (!result->shared || !s->facts.opens) {
        refuse_store(s->store, result);
        return false;
    }
    if (!s->facts.has[CT_GET] && !s->store->partial)
        return cli_reject("the store has no get, set or delete; if it is only meant for locks, "
                          "use --partial");
    g_autofree char *name = g_strndup(s->facts.name, sizeof s->facts.name - 1);
    g_autofree char *printable = cli_printable(g_strdelimit(name, "\n", ' '));
    g_utf8_strncpy(s->facts.name, printable, (sizeof s->facts.name - 1) / 4);
    s->settings.traits = s->facts.traits = result->shared->settings.traits;
    s->settings.traits_known = result->shared->settings.traits_known;

    result = session_run(s, &ct_observe_medium_job, NULL, 0);
    if (result && result->shared)
        s->settings.medium = result->shared->settings.medium % CT_MEDIUM_COUNT;
    if (result && s->facts.traits.flags & CACHE_OWN_CLOCK && s->settings.faketime[0]) {
        s->drives_clock = true;
        result = session_run(s, &ct_try_fake_clock_job, NULL, 0);
        s->drives_clock = result && result->outcome.status == CT_PASS;
    }
    if (result)
        outage_prepare(s);
    return !session_interrupted(s);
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
                     .shard = store->shard,
                     .shards = store->shards,
                     .partial = store->partial,
                     .out_of_process = store->exec,
                     .memory_kills = ct_proc_memory_kills()},
        .facts.has[CT_DROP] = true, /* until the store is met, which makes a space too */
        .signals = reaper_start(),
        .disrupter = -1,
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
    g_autofree char *kept = g_build_filename(scratch, CT_KEPT, NULL);
    if (s->settings.scratch[0] && store->keep)
        mkdir(kept, 0700);
    if (s->settings.scratch[0] && disrupter_start(s) && learn_facts(s))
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
    if (!session_interrupted(s))
        let_calls_end(s);
    EACH_SLOT (s, each) {
        if (each->def)
            abandon(s, each);
        worker_dismiss(&each->worker);
    }
    int64_t until = ct_elapsed_us() + PARTING_MS * 1000;
    while (any_alive(s) && ct_elapsed_us() < until && !session_interrupted(s))
        session_attend(s);
    EACH_SLOT (s, each)
        worker_free(&each->worker);
}

/* It is moved out of the scratch folder, which is about to go. */
static void hand_over_kept_files(const char *scratch)
{
    g_autofree char *kept = g_build_filename(scratch, CT_KEPT, NULL);
    g_autofree char *lasting = g_strconcat(scratch, "-" CT_KEPT, NULL);
    if (rename(kept, lasting) == 0)
        cli_refuse("kept the store's files in %s", lasting);
    else
        cli_refuse("cannot keep the store's files in %s: %s", lasting, g_strerror(errno));
}

void session_close(session *s)
{
    s->heeded_interruptions = reaper_interruptions();
    end_workers(s);
    disrupter_settle(s);
    close(s->disrupter);
    s->disrupter = -1;
    if (s->leftovers->len && s->facts.has[CT_DROP]) {
        space_name end = {0};
        g_array_set_size(s->leftovers, MIN(s->leftovers->len, CT_MIB / sizeof end - 1));
        g_array_append_val(s->leftovers, end);
        s->drives_clock = false;
        session_run(s, &ct_drop_spaces_job, s->leftovers->data, s->leftovers->len * sizeof end);
        end_workers(s);
    }
    reaper_sweep(0);
    if (s->settings.scratch[0] && s->store->keep)
        hand_over_kept_files(s->settings.scratch);
    if (s->settings.scratch[0])
        ct_remove_tree(s->settings.scratch);
    g_ptr_array_unref(s->secrets);
    g_array_unref(s->leftovers);
    g_free(s->result.last_words);
    g_free(s);
    reaper_stop();
}
