/* Races inside a runtime: test_races RUNTIME COMMAND. The command takes the name of a variant. */
#include "shell.h"

#include <stdbool.h>
#include <string.h>

static const char *runtime;
static const char *command;

static bool is_among(const char *runtimes)
{
    return !runtimes || strstr(runtimes, runtime);
}

/* On one core, where nothing is caught by luck. */
static const char *run(int status, const char *variant, const char *options)
{
    return expect_exit(status,
                       "taskset -c $(sed -n 's/^Cpus_allowed_list:\\s*\\([0-9]*\\).*/\\1/p' "
                       "/proc/self/status) cachetest run --exec \"%s %s\" --seed 1 %s 2>&1",
                       command, variant, options)
        ->out;
}

TEST(each_race_is_found)
{
    static const struct {
        const char *variant;
        const char *found_by;
        const char *says;
        const char *runtimes; /* NULL for all */
    } races[] = {
        {"add", "atomic/overtake-add", "paused at"},
        {"takeover", "atomic/overtake-add", "paused at"},
        {"delete-if", "atomic/overtake-delete-if", "paused at"},
        {"get-clears", "atomic/overtake-get", "paused at"},
        {"unlocked-read", "atomic/overtake-set", "paused at", "python ruby"},
        {"unlocked-read", "atomic/overtake-set", "data race: a ", "go java"},
        {"sweeper", "atomic/own-thread", "expected \"new\""},
        {"wall-sweeper", "atomic/own-thread", "expected \"new\""},
        {"get-clears-later", "atomic/own-thread", "expected \"new\""},
        {"left-running", "tidy/reopen", "still growing"},
        {"left-timer", "tidy/reopen", "more goroutines, tasks or timers", "go node"},
        {"timer-overflows", "expiry/any-lifetime-set", "miss", "node"},
        {"timer-clamped", "expiry/any-lifetime-set", "miss", "node"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(races); i++) {
        g_autofree char *options = g_strdup_printf("--only %s --no-shrink", races[i].found_by);
        if (is_among(races[i].runtimes))
            assert_contains(run(1, races[i].variant, options), races[i].says);
    }
}

TEST(a_finding_shrinks_and_replays)
{
    if (!is_among("go ruby")) /* the rest are slower to start, and the kit's part is the same */
        skip();
    const char *report = run(1, "add", "--only atomic/overtake-add --out found");
    assert_contains(report, "Reproduced 10 of 10 times");
    assert_string_equal(shell("grep -c '^[&a].* k1 ' found/*.replay")->out, "2\n");
    expect_exit(0, "cachetest replay --exec \"%s lawful\" found", command);
}

TEST(lawful_stores_pass)
{
    static const char few[] = "--only atomic/overtake-add --only atomic/own-thread --depth quick";
    const char *report = run(0, "lawful", "--only atomic --only tidy/reopen --depth quick");
    assert_lacks(report, "Without:  pauses inside the runtime");
    assert_contains(report, "pauses inside the runtime");
    run(0, "lawful-queueing", few);
    if (is_among("go python ruby java"))
        run(0, "lawful-spinning", few);
    if (is_among("node")) {
        run(0, "lawful-timers", "--only 'expiry/any-*' --only atomic/own-thread --depth quick");
        run(0, "lawful-deadline", "--only atomic/overtake-add --depth quick");
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    runtime = argv[1];
    command = argv[2];
    const struct CMUnitTest tests[] = {
        SHELL_TEST(each_race_is_found),
        SHELL_TEST(a_finding_shrinks_and_replays),
        SHELL_TEST(lawful_stores_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
