/* Replay files and histories that users have saved. */
#include "released.h"

TEST(every_replay_file_passes_on_sqlite)
{
    assert_contains(
        expect_exit(0, "cachetest replay sqlite --target 'file:?sync=off' " FROZEN "/replays")->out,
        " 0 failed, 0 skipped");
}

/* Each fault takes the word that its file is named for, so a word that is ignored shows. */
TEST(every_replay_file_fails_on_a_broken_store)
{
    static const struct {
        const char *file, *store;
    } catches[] = {
        {"at", "add/loser-renews"},
        {"close", "reopen/deletes-lost"},
        {"close-handle", "processes/close-clears-the-space"},
        {"close-space", "reopen/deletes-lost"},
        {"drop", "space/one-for-the-process"},
        {"escapes", "value/backslashes-unescaped"},
        {"escapes", "value/ends-at-a-zero-byte"},
        {"escapes", "value/ends-at-crlf"},
        {"escapes", "value/trailing-space-trimmed"},
        {"handle", "processes/miss-goes-stale"},
        {"key", "key/ends-at-a-zero-byte"},
        {"letter-case", "owner/case-folded"},
        {"noise-flip", "owner/first-4096-bytes"},
        {"patient", "interface/timeout-0-is-no-time"},
        {"pause", "race/add-mutex"},
        {"prune-keys", "prune/stops-after-1000"},
        {"repeated", "value/clipped-at-65535"},
        {"space", "space/delete-reaches-across"},
        {"tight", "interface/reads-past-the-value"},
        {"time-units", "time/dead-a-millisecond-early"},
        {"times", "add/persistent-waiter-breaks-in"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(catches); i++)
        expect_exit(1,
                    "CACHETEST_SPECIMEN=%s cachetest replay \"$BUILD/zoo/zoo.so\" " FROZEN
                    "/replays/%s.replay",
                    catches[i].store, catches[i].file);
}

TEST(histories_keep_their_verdicts)
{
    expect_exit(0, "cachetest check " FROZEN "/histories/lawful.jsonl");
    expect_exit(1, "cachetest check " FROZEN "/histories/two-winners.jsonl");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(every_replay_file_passes_on_sqlite),
        SHELL_TEST(every_replay_file_fails_on_a_broken_store),
        SHELL_TEST(histories_keep_their_verdicts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
