/* Every released command and option is accepted, and exits with its documented status. */
#include "released.h"

#define RUN "cachetest run " LAWFUL " --only add/present "
#define REPLAY_FILE FROZEN "/replays/letter-case.replay"
#define LAWFUL_HISTORY FROZEN "/histories/lawful.jsonl"

/* For options that are slow to obey, and tested elsewhere: parsing gets past them to the store. */
static void assert_accepted(const char *command, const char *options)
{
    assert_contains(expect_exit(2, "cachetest %s ./missing.so %s", command, options)->err,
                    "missing.so");
}

/* A search or a timing takes seconds, so here the store refuses to open. */
TEST(four_commands_take_the_options_of_a_store)
{
    static const char *const commands[][2] = {
        {"run", "--only add/present"},
        {"fuzz", "--seconds 1"},
        {"replay", REPLAY_FILE},
        {"bench", "--seconds 1 --threads 2 --format text"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        const char *command = commands[i][0], *rest = commands[i][1];
        const shell_result *opened = expect_exit(
            2, "cachetest %s " LAWFUL " %s --target there --seed 7 --partial --timeout=20 --jobs 1",
            command, rest);
        assert_contains(opened->err, "nothing is at there");
        assert_contains(expect_exit(2, "cachetest %s --exec ./absent %s", command, rest)->err,
                        "./absent");
        g_autofree char *with_valgrind = g_strconcat(rest, " --valgrind", NULL);
        assert_accepted(command, with_valgrind);
    }
}

TEST(run_takes_its_options)
{
    expect_exit(0, RUN "--depth quick && " RUN "--depth standard && " RUN "--depth deep");
    expect_exit(1, "cachetest run " BROKEN " --only owner --fail-fast");
    expect_exit(0, "cachetest run " BROKEN " --only owner --only add/present --skip 'owner/*' "
                   "--skip set");
    write_file("known", "# Either way.\n? owner/*\n");
    expect_exit(0, "cachetest run " BROKEN " --only owner --known-failing known");
}

TEST(run_writes_each_format)
{
    assert_contains(expect_exit(0, RUN "--format text")->out, "abi1");
    assert_contains(expect_exit(0, RUN "--format tap")->out, "\nok 1");
    assert_lacks(expect_exit(0, RUN "--format junit --output report --html page")->out, "<test");
    expect_exit(0, "grep -q '<testcase' report && grep -qi '<html' page");
}

TEST(fuzz_saves_a_finding_that_replay_fails)
{
    expect_exit(1, "cachetest fuzz " BROKEN " --seed 1 --engine builtin --out saved");
    expect_exit(1, "cachetest replay " BROKEN " saved");
    expect_exit(1, "cachetest fuzz " BROKEN " --seed 1");
    expect_exit(0, "cachetest replay " LAWFUL " cachetest-findings saved/*.replay");
}

TEST(fuzz_takes_the_options_for_other_engines)
{
    write_file("input", "any bytes are a program");
    expect_exit(0, "cachetest fuzz " LAWFUL " --input input");
    assert_accepted("fuzz", "--engine afl");
}

TEST(check_takes_its_options)
{
    expect_exit(0, "cachetest check - --format text --html page <" LAWFUL_HISTORY);
    expect_exit(0, "grep -qi '<html' page");
    expect_exit(3, "cachetest check --budget 1 " LAWFUL_HISTORY);
    expect_exit(2, "cachetest check - </dev/null");
}

TEST(new_takes_each_language)
{
    expect_exit(0, "cachetest new default && test -s default/store.c");
    expect_exit(0, "cachetest new c --lang c && test -s c/store.c");
    expect_exit(0, "cachetest new go --lang go && test -s go/store.go");
    expect_exit(0, "cachetest new python --lang python && test -s python/store.py");
    expect_exit(0, "cachetest new node --lang node && test -s node/store.js");
    expect_exit(2, "cachetest new c");
}

TEST(list_and_explain_take_their_arguments)
{
    assert_contains(expect_exit(0, "cachetest list 'add/*' 'owner/*'")->out, "owner/present");
    expect_exit(0, "cachetest explain add/present && cachetest explain add");
}

TEST(every_command_has_help_and_refuses_an_unknown_option)
{
    static const char *const commands[] = {"run",   "fuzz", "replay", "check",
                                           "bench", "new",  "list",   "explain"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        expect_exit(0, "cachetest %s --help && cachetest %s -h", commands[i], commands[i]);
        const char *err = expect_exit(2, "cachetest %s ./missing.so --frob", commands[i])->err;
        assert_contains(err, "--frob");
        assert_lacks(err, "missing.so"); /* assert_accepted counts on this */
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(four_commands_take_the_options_of_a_store),
        SHELL_TEST(run_takes_its_options),
        SHELL_TEST(run_writes_each_format),
        SHELL_TEST(fuzz_saves_a_finding_that_replay_fails),
        SHELL_TEST(fuzz_takes_the_options_for_other_engines),
        SHELL_TEST(check_takes_its_options),
        SHELL_TEST(new_takes_each_language),
        SHELL_TEST(list_and_explain_take_their_arguments),
        SHELL_TEST(every_command_has_help_and_refuses_an_unknown_option),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
