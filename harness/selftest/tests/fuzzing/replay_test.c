/* cachetest replay, and the corpus. */
#include "base/base.h"
#include "shell.h"

#define CORPUS "\"$SOURCE/fuzz/corpus\""
#define ON_THE_ZOO "CACHETEST_SPECIMEN=%s cachetest replay \"$BUILD/zoo/zoo.so\" "

TEST(the_reference_stores_pass_the_corpus)
{
    assert_contains(
        expect_exit(0, "cachetest replay sqlite --target 'file:?sync=off' " CORPUS)->out,
        "0 failed, 0 skipped");
    const char *out = expect_exit(0, "cachetest replay memory " CORPUS)->out;
    assert_contains(out, "stale-miss.replay   the store does not claim CACHE_SHARED");
    assert_contains(out, "0 failed, 2 skipped");
}

TEST(each_file_of_the_corpus_catches_its_fault)
{
    static const char *const catches[][2] = {
        {"delete-then-reopen", "reopen/deletes-lost"},
        {"far-times", "time/unsigned-32-bit-seconds"},
        {"large-value", "value/size-in-16-bits"},
        {"last-millisecond", "time/dead-a-millisecond-early"},
        {"long-owner", "owner/first-4096-bytes"},
        {"loser-renews", "add/loser-renews"},
        {"persistent-waiter", "add/persistent-waiter-breaks-in"},
        {"prune-many-rows", "prune/stops-after-1000"},
        {"spaces-apart", "space/delete-reaches-across"},
        {"stale-miss", "processes/miss-goes-stale"},
        {"zero-byte-in-a-key", "key/ends-at-a-zero-byte"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(catches); i++)
        expect_exit(1, ON_THE_ZOO CORPUS "/%s.replay", catches[i][1], catches[i][0]);
}

TEST(a_file_fails_the_same_way_years_later)
{
    const char *out = expect_exit(1,
                                  "LD_PRELOAD=$(echo /usr/lib/*/faketime/libfaketime.so.1) "
                                  "FAKETIME=+20y " ON_THE_ZOO CORPUS "/loser-renews.replay",
                                  "add/loser-renews")
                          ->out;
    assert_contains(out, "at T+2s  -> \"holder\"    expected a miss");
}

TEST(a_pass_says_so_if_nothing_was_injected)
{
    if (CT_THREAD_SANITIZED) /* no system call can be failed */
        skip();
    expect_exit(0, "printf 'cachetest replay 2\\nset k1 \"a\" until T+1s eio\\n' >eio.replay");
    assert_contains(expect_exit(0, "cachetest replay memory eio.replay")->out,
                    "nothing was injected");
    assert_lacks(expect_exit(0, "cachetest replay sqlite eio.replay")->out, "nothing was injected");
}

TEST(a_file_saved_on_windows_reads_the_same)
{
    expect_exit(0, "mkdir all && sed 's/$/\\r/' " CORPUS "/loser-renews.replay | "
                   "iconv -t UTF-16 >all/ONE.REPLAY && echo notes >all/README");
    expect_exit(1, ON_THE_ZOO "all", "add/loser-renews");
}

TEST(nothing_is_judged_if_any_file_is_bad_or_all_are_skipped)
{
    static const char *const mistakes[][2] = {
        {"", "which file?"},
        {"missing", "cannot read missing"},
        {"tmp", "tmp has no .replay file"},
        {CORPUS " bad", "bad: line 2: expected a key"},
        {"/dev/zero", "it is over 32768 KiB"},
        {"\"$BUILD/lib/cachetest/memory.so\"", "it is not text"},
        {CORPUS "/stale-miss.replay", "every file was skipped"},
    };
    write_file("bad", "cachetest replay 1\nget\n");
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        const shell_result *result = expect_exit(2, "cachetest replay memory %s", mistakes[i][0]);
        assert_contains(result->err, mistakes[i][1]);
        assert_lacks(result->out, "PASS");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(the_reference_stores_pass_the_corpus),
        SHELL_TEST(each_file_of_the_corpus_catches_its_fault),
        SHELL_TEST(a_file_fails_the_same_way_years_later),
        SHELL_TEST(a_pass_says_so_if_nothing_was_injected),
        SHELL_TEST(a_file_saved_on_windows_reads_the_same),
        SHELL_TEST(nothing_is_judged_if_any_file_is_bad_or_all_are_skipped),
    };
    if (CT_SANITIZED) /* libfaketime hangs a sanitizer */
        cmocka_set_skip_filter("*_years_later");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
