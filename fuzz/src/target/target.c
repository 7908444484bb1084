#include "target/target.h"

#include "execute/service.h"
#include "jobs/jobs.h"
#include "search/budget.h"
#include "search/reproduce.h"
#include "suite/setup.h"

#include <stdlib.h>
#include <string.h>

static ct_host host = {.site.shared_fd = -1,
                       .no_lock_hooks = "a sanitizer has the lock functions",
                       .no_stepping = "the store is instrumented"};

static noreturn void refuse(const char *cause)
{
    fprintf(stderr, FUZZ_TARGET_MARK " cannot run: %s\n", cause);
    exit(2);
}

static const ct_case_def *find_job(const char *id)
{
    static const ct_case_def *const jobs[] = {
        &ct_meet_store_job, &ct_drop_spaces_job,          &ct_fuzz_search_job,
        &ct_reproduce_job,  &ct_reproduce_concurrent_job, &ct_observe_medium_job,
        &ct_fuzz_input_job};
    for (size_t i = 0; i < CT_COUNT(jobs); i++) {
        if (strcmp(jobs[i]->id, id) == 0)
            return jobs[i];
    }
    refuse("it only serves cachetest fuzz and cachetest replay");
}

static noreturn void serve(const char *version)
{
    host.site.shared = strcmp(version, CACHETEST_VERSION) == 0 ? ct_join_session() : NULL;
    if (!host.site.shared)
        refuse("it was built with another version of cachetest; build it again");
    if (ct_await_job())
        ct_run_jobs(&host, find_job);
    exit(0);
}

static void take_settings(ct_settings *settings)
{
    const char *target = getenv(FUZZ_TARGET_VARIABLE);
    const char *folder = getenv("TMPDIR");
    if (target && strlen(target) >= sizeof settings->target)
        refuse(FUZZ_TARGET_VARIABLE " is too long");
    const char *allowed = getenv(FUZZ_ALLOW_VARIABLE);
    char problem[400] = FUZZ_ALLOW_VARIABLE " ";
    size_t used = strlen(problem);
    if (allowed && *allowed &&
        !ct_deviations_read(allowed, &settings->tolerance.allowed, problem + used,
                            sizeof problem - used))
        refuse(problem);
    settings->has_target = target;
    settings->depth = CT_STANDARD;
    CT_FORMAT(settings->target, "%s", target ? target : "");
    CT_FORMAT(settings->scratch, "%s", folder && *folder ? folder : "/tmp");
}

/* It opens nothing, since AFL++ forks after it. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    char text[160];
    host.site.store.driver = cache_store_driver();
    const char *flaw = ct_driver_flaw(host.site.store.driver, text, sizeof text);
    if (flaw)
        refuse(flaw);
    if (*argc == 3 && strcmp((*argv)[1], "serve") == 0)
        serve((*argv)[2]);

    static ct_shared shared;
    host.site.shared = &shared;
    take_settings(&shared.settings);
    ct_host_start(&host);
    return 0;
}

static void print_failure(const char *label, const ct_failure *failure)
{
    fprintf(stderr, "%s %s\n", label, failure->message);
    ct_counterexample_print(stderr, &failure->counterexample, false);
    if (failure->blame.deviation)
        fprintf(stderr, "  Deviation: the store %s. " FUZZ_ALLOW_VARIABLE "=%s accepts it.\n",
                ct_deviation_rows[failure->blame.deviation].habit,
                ct_deviation_name(failure->blame.deviation));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    ct_tolerance *tolerance = &host.site.shared->settings.tolerance;
    const ct_outcome *outcome = &host.site.shared->outcome;
    ct_fuzz_task_take_input((fuzz_task *)host.site.shared->payload, bytes, size);
    ct_run_case(&host, &ct_fuzz_input_job);
    while (ct_deviated(outcome) && ct_is_allowed(&outcome->failure, tolerance->allowed)) {
        print_failure("ALLOWED", &outcome->failure);
        tolerance->tolerated = ct_past(&outcome->failure);
        ct_run_case(&host, &ct_fuzz_input_job);
    }

    if (outcome->status == CT_PASS)
        return 0;
    if (outcome->status != CT_FAIL)
        refuse(outcome->failure.message);
    print_failure("FAIL", &outcome->failure);
    fputs("To shrink it: cachetest fuzz TARGET --input FILE\n", stderr);
    abort();
}
