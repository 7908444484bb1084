#include "target/target.h"

#include "run/chores.h"
#include "run/service.h"
#include "search/jobs.h"

#include <stdlib.h>
#include <string.h>

static ct_host host = {.stage_fd = -1,
                       .no_lock_hooks = "a sanitizer has the lock functions",
                       .no_stepping = "the store is instrumented"};

static noreturn void refuse(const char *cause)
{
    fprintf(stderr, FUZZ_TARGET_MARK " cannot run: %s\n", cause);
    exit(2);
}

static const ct_case_def *find_job(const char *id)
{
    static const ct_case_def *const jobs[] = {&ct_chore_meet_store, &ct_chore_drop_spaces,
                                              &ct_fuzz_search_job, &ct_fuzz_replay_job,
                                              &ct_fuzz_input_job};
    for (size_t i = 0; i < CT_COUNT(jobs); i++) {
        if (strcmp(jobs[i]->id, id) == 0)
            return jobs[i];
    }
    refuse("it only serves cachetest fuzz and cachetest replay");
}

static noreturn void serve(const char *version)
{
    host.stage = strcmp(version, CACHETEST_VERSION) == 0 ? ct_join_session() : NULL;
    if (!host.stage)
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
    settings->has_target = target;
    settings->depth = CT_STANDARD;
    CT_FORMAT(settings->target, "%s", target ? target : "");
    CT_FORMAT(settings->scratch, "%s", folder && *folder ? folder : "/tmp");
}

/* It opens nothing, since AFL++ forks after it. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    char text[160];
    host.store.driver = cache_store_driver();
    const char *flaw = ct_driver_flaw(host.store.driver, text, sizeof text);
    if (flaw)
        refuse(flaw);
    if (*argc == 3 && strcmp((*argv)[1], "serve") == 0)
        serve((*argv)[2]);

    static ct_stage stage;
    host.stage = &stage;
    take_settings(&stage.settings);
    ct_host_start(&host);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    ct_fuzz_task_take_input((fuzz_task *)host.stage->payload, bytes, size);
    ct_run_case(&host, &ct_fuzz_input_job);

    const ct_outcome *outcome = &host.stage->outcome;
    if (outcome->status == CT_PASS)
        return 0;
    if (outcome->status != CT_FAIL)
        refuse(outcome->message);
    fprintf(stderr, "FAIL %s\n", outcome->message);
    ct_exhibit_print(stderr, &outcome->exhibit, false);
    fputs("To shrink it: cachetest fuzz TARGET --input FILE\n", stderr);
    abort();
}
