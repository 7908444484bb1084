/* The kit passes the cache library, and fails it with any one flaw put in. */
#include "shell.h"

#define ON(plugin) "\"$BUILD/cache_library/" plugin ".so\" --partial --seed 1 --target '%s' "
#define RACES "\"$SOURCE/harness/selftest/cache_library/races\""
#define QUICKLY "--depth quick --no-shrink "

/* A sample of the kit, for CI's time. */
#define RACES_KILLS_FAULTS_AND_CLOCKS                                                           \
    "--only atomic/stress --only shared/processes-stress --only 'shared/processes-overtake-*' " \
    "--only 'shared/killed-*' --only durable/killed-writer --only 'honest/failing-*et' --only " \
    "honest/failing-add "                                                                       \
    "--only clock --only expiry/clock-steps-back --only honest/no-idle-errors "

static const char *const layers[] = {"remember", "entries", "tags", "near"};

TEST(locks_have_one_holder_and_their_tokens_are_in_order)
{
    expect_exit(0, "cachetest replay " ON("locks") RACES "/locks", "memory");
    expect_exit(0, "cachetest run " ON("locks") QUICKLY RACES_KILLS_FAULTS_AND_CLOCKS, "sqlite");
}

TEST(no_layer_is_stale_after_an_invalidation)
{
    for (size_t i = 0; i < G_N_ELEMENTS(layers); i++) {
        g_autofree char *in_memory = g_strconcat("memory ", layers[i], NULL);
        g_autofree char *on_disk = g_strconcat("sqlite ", layers[i], NULL);
        expect_exit(0, "cachetest replay " ON("reads") RACES "/reads", in_memory);
        expect_exit(0, "cachetest run " ON("reads") QUICKLY RACES_KILLS_FAULTS_AND_CLOCKS, on_disk);
    }
}

static void assert_finding(const shell_result *result, const char *words)
{
    assert_contains(result->out, words);
    assert_lacks(result->out, "crashed");
}

static void assert_lock_race_shows(const char *target, const char *words)
{
    assert_finding(expect_exit(1, "cachetest replay " ON("locks") RACES "/locks", target), words);
}

static void assert_lock_case_shows(const char *target, const char *id, const char *words)
{
    assert_finding(expect_exit(1, "cachetest run " ON("locks") QUICKLY "--only %s", target, id),
                   words);
}

TEST(a_second_holder_is_caught)
{
    assert_lock_race_shows("memory two-step-take", "expected no");
    assert_lock_case_shows("memory anyone-releases", "owner/stranger", "expected no");
    assert_lock_case_shows("memory renewal-revives", "extend/no-revival", "expected no");
}

TEST(a_token_out_of_order_is_caught)
{
    const char *words = "tokens out of order";
    assert_lock_race_shows("memory token-unchecked", words);
    assert_lock_case_shows("memory tokens-expire", "expiry/any-lifetime-add", words);
    assert_lock_case_shows("sqlite tokens-in-process", "shared/processes-one-lock", words);
}

TEST(a_stale_value_is_caught)
{
    static const struct {
        const char *target, *race;
    } flaws[] = {
        {"memory remember lease-left", "overtaken-load"},
        {"memory entries stamps-after-load", "overtaken-load"},
        {"memory tags stamps-after-load", "overtaken-refresh"},
        {"memory tags flight-left-open", "joined-load"},
        {"memory near message-ignored", "overtaken-write"},
        {"memory near message-misses-flight", "overtaken-load"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(flaws); i++)
        assert_finding(expect_exit(1, "cachetest replay " ON("reads") RACES "/reads/%s.replay",
                                   flaws[i].target, flaws[i].race),
                       "-> \"old\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(locks_have_one_holder_and_their_tokens_are_in_order),
        SHELL_TEST(no_layer_is_stale_after_an_invalidation),
        SHELL_TEST(a_second_holder_is_caught),
        SHELL_TEST(a_token_out_of_order_is_caught),
        SHELL_TEST(a_stale_value_is_caught),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
