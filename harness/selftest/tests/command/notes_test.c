/* Lawful habits get notes, which change no verdict. */
#include "running.h"

#define PROBED                                                                   \
    "--depth quick --only tidy/delete --only tidy/overwrite --only tidy/reopen " \
    "--only honest/failing-set "

static void assert_notes(const char *command, const char *names)
{
    expect_exit(0, "%s --format json", command);
    g_autoptr(GString) noted = g_string_new(NULL);
    size_t i;
    json_t *note;
    json_array_foreach (json_object_get(shell_json(), "notes"), i, note) {
        assert_true(*text_at(note, "message"));
        g_string_append_printf(noted, "%s%s", i ? " " : "", text_at(note, "name"));
    }
    assert_string_equal(noted->str, names);
}

TEST(each_habit_has_a_store_that_earns_its_note)
{
    assert_notes(ZOO("lawful/tombstones-and-zombies") PROBED,
                 "keeps-deleted-keys unreaped-children");
    assert_notes(ZOO("lawful/tombstones-and-zombies") "--only honest/timeouts",
                 "waits-past-timeout");
    assert_notes(ZOO("lawful/drafts-and-an-audit-trail") PROBED, "leaves-files folder-grows");
}

TEST(a_store_without_them_has_none)
{
    assert_notes("cachetest run memory " PROBED, "");
    assert_notes("cachetest run sqlite " PROBED, "");
    assert_notes(ZOO("lawful/timed-lock") "--only honest/timeouts", "");
    assert_notes(ZOO("lawful/files") PROBED, "");
    assert_notes(ZOO("lawful/remembers-4096-calls") PROBED, "");
}

TEST(every_format_has_them)
{
    static const char *const formats[] = {"text", "tap", "junit"};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        assert_contains(
            expect_exit(
                0,
                ZOO("lawful/tombstones-and-zombies") "--depth quick "
                                                     "--only tidy/delete --html page --format %s",
                formats[i])
                ->out,
            "keeps-deleted-keys: memory stays behind");
    assert_contains(expect_exit(0, "cat page")->out, "keeps-deleted-keys: memory stays behind");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(each_habit_has_a_store_that_earns_its_note),
        SHELL_TEST(a_store_without_them_has_none),
        SHELL_TEST(every_format_has_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
