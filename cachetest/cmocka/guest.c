#include "guest.h"

#include "base/proc.h"
#include "finding/verdict.h"
#include "search/budget.h"
#include "suite/habits.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    GLOB_LIMIT = 256
};

static const ct_depth depths[] = {
    [CACHETEST_STANDARD] = CT_STANDARD, [CACHETEST_QUICK] = CT_QUICK, [CACHETEST_DEEP] = CT_DEEP};

/* Copies the list's next glob, and returns the rest of the list; NULL at its end. */
static const char *next_glob(const char *list, char glob[static GLOB_LIMIT])
{
    int length = 0;
    return list && sscanf(list, "%255s%n", glob, &length) == 1 ? list + length : NULL;
}

static bool any_glob_matches(const char *list, const ct_case_def *def)
{
    for (char glob[GLOB_LIMIT]; (list = next_glob(list, glob));) {
        if (fnmatch(glob, def->id, FNM_CASEFOLD) == 0 ||
            strcasecmp(glob, ct_promise_of(def->id)->id) == 0)
            return true;
    }
    return false;
}

bool ct_guest_selects(const ct_guest *guest, const ct_case_def *def)
{
    return (!guest->options.only || any_glob_matches(guest->options.only, def)) &&
           !any_glob_matches(guest->options.skip, def);
}

static bool check_globs(ct_guest *guest, const char *field, const char *list)
{
    for (char glob[GLOB_LIMIT]; (list = next_glob(list, glob));) {
        size_t i = 0;
        while (ct_suite_case(i) && !any_glob_matches(glob, ct_suite_case(i)))
            i++;
        if (!ct_suite_case(i)) {
            CT_FORMAT(guest->refusal, ".%s: no case matches %s", field, glob);
            return false;
        }
    }
    return true;
}

static bool make_scratch(ct_guest *guest, ct_settings *settings)
{
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent ? parent : "/tmp";
    /* Absolute, since a fixture may change the working folder. */
    char absolute[PATH_MAX];
    if (realpath(parent, absolute)) {
        CT_FORMAT(settings->scratch, "%s/cachetest-XXXXXX", absolute);
        if (mkdtemp(settings->scratch))
            return true;
    }
    CT_FORMAT(guest->refusal, "cannot make a folder in %s: %s", parent, strerror(errno));
    settings->scratch[0] = '\0';
    return false;
}

static const char *settle(ct_guest *guest, ct_settings *settings)
{
    const cachetest_options *options = &guest->options;
    if ((size_t)options->depth >= CT_COUNT(depths))
        return ".depth is not a cachetest_depth";
    if (ct_has_locks_alone(guest->host.site.store.driver) && !options->partial)
        return "the store has no get, set or delete; if it is only meant for locks, set .partial";
    if (options->target && strlen(options->target) >= sizeof settings->target)
        return ".target is too long";
    if (!check_globs(guest, "only", options->only) || !check_globs(guest, "skip", options->skip))
        return guest->refusal;
    char problem[400];
    if (options->allow && *options->allow &&
        !ct_deviations_read(options->allow, &settings->tolerance.allowed, problem,
                            sizeof problem)) {
        CT_FORMAT(guest->refusal, ".allow %s", problem);
        return guest->refusal;
    }

    settings->has_target = options->target;
    CT_FORMAT(settings->target, "%s", options->target ? options->target : "");
    settings->seed = options->seed;
    settings->depth = depths[options->depth];
    settings->partial = options->partial;
    return make_scratch(guest, settings) ? NULL : guest->refusal;
}

const char *ct_guest_open(ct_guest *guest, const cache_driver *driver,
                          const cachetest_options *options)
{
    *guest = (ct_guest){
        .options = options ? *options : (cachetest_options){0},
        .host = {.site = {.store.driver = driver, .shared_fd = -1},
                 .no_lock_hooks = "the suite is running as a library"},
    };
    if (ct_proc_status(getpid(), "TracerPid") > 0)
        guest->host.no_stepping = "a debugger would stop at every trap";
    char text[128];
    const char *flaw = ct_driver_flaw(driver, text, sizeof text);
    if (flaw) {
        CT_FORMAT(guest->refusal, "the store cannot be used: %s", flaw);
        return guest->refusal;
    }
    /* Mapped, for its alignment and so that the pages of a short history stay untouched. */
    void *shared =
        mmap(NULL, sizeof(ct_shared), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return "out of memory";
    guest->host.site.shared = shared;
    return settle(guest, &guest->host.site.shared->settings);
}

static void print_calls(FILE *out, const ct_settings *settings, const ct_case_def *def,
                        const ct_failure *failure)
{
    ct_counterexample_print(out, &failure->counterexample, false);
    if (!ct_failing_line(&failure->counterexample))
        fprintf(out, "  Found: %s\n", failure->message);
    /* The case's usual cause is no guide to a store that has never opened. */
    const char *hint = ct_usual_cause(failure, settings->traits_known ? def->hint : NULL);
    if (hint)
        fprintf(out, "  Often: %s.\n", hint);
    if (failure->blame.deviation)
        fprintf(out, "  Deviation: the store %s.\n  %s: .allow = \"%s\"\n",
                ct_deviation_rows[failure->blame.deviation].habit,
                ct_is_allowed(failure, settings->tolerance.allowed) ? "Accepted by"
                                                                    : "To accept it",
                ct_deviation_name(failure->blame.deviation));
}

void ct_guest_print_calls(FILE *out, const ct_guest *guest, const ct_case_def *def)
{
    const ct_shared *shared = guest->host.site.shared;
    const ct_settings *settings = &shared->settings;
    if (shared->outcome.status == CT_FAIL || guest->in_case)
        print_calls(out, settings, def, &shared->outcome.failure);
    EACH_DEVIATION (each, guest->seen & ~settings->tolerance.allowed)
        print_calls(out, settings, def, &guest->deviations[each]);

    static const char *const depth_fields[] = {[CT_QUICK] = ", .depth = CACHETEST_QUICK",
                                               [CT_STANDARD] = "",
                                               [CT_DEEP] = ", .depth = CACHETEST_DEEP"};
    fprintf(out, "  Again: .only = \"%s\", .seed = %" PRIu64 "%s\n", def->id, settings->seed,
            depth_fields[settings->depth]);
}

/* All goes to standard error, which leaves cmocka's TAP and XML whole. */
static void print_heading(const char *label, const ct_case_def *def)
{
    fprintf(stderr, "%s %s   promise \"%s\": %s\n", label, def->id, ct_promise_of(def->id)->id,
            def->claim);
}

static void print_failure(const ct_guest *guest, const ct_case_def *def)
{
    print_heading("FAIL", def);
    /* cmocka's plain output shows them here by itself, as the test's message. */
    if (guest->in_case || getenv("CMOCKA_MESSAGE_OUTPUT"))
        ct_guest_print_calls(stderr, guest, def);
}

static void note_techniques(ct_guest *guest, const ct_outcome *outcome)
{
    for (size_t i = 0; i < CT_TECHNIQUE_COUNT; i++) {
        ct_technique_use *so_far = &guest->techniques[i];
        so_far->used |= outcome->techniques[i].used;
        if (!so_far->obstacle[0])
            CT_FORMAT(so_far->obstacle, "%s", outcome->techniques[i].obstacle);
    }
}

static void print_notes(const ct_outcome *outcome)
{
    for (ct_habit habit = 0; habit < CT_HABIT_COUNT; habit++) {
        if (outcome->notes[habit][0])
            fprintf(stderr, "Note: %s: %s\n", ct_habit_name(habit), outcome->notes[habit]);
    }
}

/* The case's own outcome stands, however the probe ends. */
static void look_for_habits(ct_guest *guest, const ct_case_def *def)
{
    ct_outcome *outcome = &guest->host.site.shared->outcome;
    print_notes(outcome);
    if (outcome->status != CT_PASS || !ct_probe_after(def))
        return;
    static ct_outcome passed;
    passed = *outcome;
    ct_run_case(&guest->host, ct_probe_after(def));
    print_notes(outcome);
    *outcome = passed;
}

static void forget_what_it_supersedes(ct_guest *guest, const ct_failure *failure)
{
    EACH_DEVIATION (each, guest->seen) {
        if (ct_supersedes(failure, &guest->deviations[each]))
            guest->seen &= ~CT_JUST(each);
    }
}

static void run_past_deviations(ct_guest *guest, const ct_case_def *def)
{
    ct_shared *shared = guest->host.site.shared;
    const ct_failure *failure = &shared->outcome.failure;
    guest->seen = shared->settings.tolerance.tolerated = 0;
    for (;;) {
        ct_run_case(&guest->host, def);
        if (shared->outcome.status == CT_FAIL)
            forget_what_it_supersedes(guest, failure);
        if (!ct_deviated(&shared->outcome))
            return;
        guest->seen |= CT_JUST(failure->blame.deviation);
        guest->deviations[failure->blame.deviation] = *failure;
        shared->settings.tolerance.tolerated = ct_past(failure);
    }
}

/* Each is shown only once, though many cases may meet it. */
static void print_allowed_deviations(ct_guest *guest, const ct_case_def *def)
{
    const ct_settings *settings = &guest->host.site.shared->settings;
    EACH_DEVIATION (each, guest->seen & settings->tolerance.allowed & ~guest->shown) {
        print_heading("ALLOWED", def);
        print_calls(stderr, settings, def, &guest->deviations[each]);
        guest->shown |= CT_JUST(each);
    }
}

ct_status ct_guest_run(ct_guest *guest, const ct_case_def *def, void *context)
{
    /* The kit's threads end with each case, so that none outlives the fixture that it has seen. */
    guest->in_case = true;
    guest->host.site.store.context = context;
    ct_host_start(&guest->host);
    if (guest->host.site.shared->settings.medium == CT_UNOBSERVED)
        ct_run_case(&guest->host, &ct_observe_medium_job);
    run_past_deviations(guest, def);
    look_for_habits(guest, def);
    ct_host_stop(&guest->host);
    guest->in_case = false;

    const ct_outcome *outcome = &guest->host.site.shared->outcome;
    note_techniques(guest, outcome);
    if (outcome->programs.cut_short)
        fprintf(stderr, "Cut short: %s ran %" PRIu64 " of its %" PRIu64 " programs in time\n",
                def->id, outcome->programs.ran, outcome->programs.planned);
    print_allowed_deviations(guest, def);
    bool deviates = guest->seen & ~guest->host.site.shared->settings.tolerance.allowed;
    if (deviates || outcome->status == CT_FAIL)
        print_failure(guest, def);
    else if (outcome->status != CT_PASS)
        fprintf(stderr, "%s %s   %s\n", outcome->status == CT_SKIP ? "SKIP" : "UNDECIDED", def->id,
                outcome->failure.message);
    return deviates ? CT_FAIL : outcome->status;
}

void ct_guest_explain_escape(ct_guest *guest, const ct_case_def *def)
{
    ct_shared *shared = guest->host.site.shared;
    ct_explain_interruption(shared, CT_CRASH, "crashed or failed an assertion");
    print_failure(guest, def);
    for (size_t i = 0; guest->host.site.store.driver->drop && i < CT_SPACES; i++) {
        if (shared->spaces[i][0])
            fprintf(stderr, "  The space %s may still be open, so it is not dropped.\n",
                    shared->spaces[i]);
    }
    fputs("  The store may be left in any state, so the other cases are skipped.\n", stderr);
}

void ct_guest_close(ct_guest *guest)
{
    for (ct_technique i = 0; i < CT_TECHNIQUE_COUNT; i++) {
        const ct_technique_use *use = &guest->techniques[i];
        if (use->obstacle[0])
            fprintf(stderr, "%s: %s (%s)\n", use->used ? "In part" : "Without",
                    ct_technique_name(i), use->obstacle);
    }
    ct_shared *shared = guest->host.site.shared;
    if (shared && shared->settings.scratch[0])
        ct_remove_tree(shared->settings.scratch);
    /* The threads of an unfinished case still wait on the shared state. */
    if (shared && !guest->in_case)
        munmap(shared, sizeof *shared);
}
