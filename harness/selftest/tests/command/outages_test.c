/* Disruptions and power cuts, as a user meets them. */
#include "running.h"

#define ON(name, command) "CACHETEST_SPECIMEN=" name " cachetest " command " \"$BUILD/zoo/zoo.so\" "
#define SURVIVOR ZOO("lawful/survives-disruptions") "--only survive "
#define DISRUPT "--disrupt 'sleep 0.02; echo >>outage' "

static const char *unchecked_for(const char *use)
{
    static char text[1000];
    json_t *fit = json_object_get(json_object_get(shell_json(), "fit_for"), use);
    text[json_dumpb(json_object_get(fit, "unchecked"), text, sizeof text - 1, 0)] = '\0';
    return text;
}

TEST(each_command_is_begun_and_ended_by_turns)
{
    expect_exit(0, SURVIVOR DISRUPT "--disrupt 'echo >>other'");
    assert_string_equal(shell("cat outage")->out, "begin\nend\nbegin\nend\nbegin\nend\n");
    expect_exit(0, "cmp outage other");
}

TEST(the_handles_have_so_long_to_recover)
{
    expect_exit(1, SURVIVOR DISRUPT "--recover 0");
    expect_exit(1, ZOO("outage/stays-with-a-demoted-primary") DISRUPT
                "--only survive --recover 1 --format json");
    assert_string_equal(text_at(reported_case("survive/disruptions"), "violation"), "no-recovery");
}

TEST(a_command_that_fails_is_exit_2_and_is_still_ended)
{
    const shell_result *result =
        expect_exit(2, SURVIVOR "--disrupt 'f() { echo $1 >>log; echo no route; false; }; f'");
    assert_contains(result->err, "begin exited with status 1");
    assert_contains(result->err, "no route");
    assert_string_equal(shell("cat log")->out, "begin\nend\n");
}

TEST(end_is_run_after_ctrl_c)
{
    expect_exit(130, SURVIVOR "--disrupt 'f() { echo $1 >>outage; sleep 0.3; }; f' & "
                              "until test -s outage; do sleep 0.01; done; kill -INT $!; wait $!");
    assert_string_equal(shell("tail -n 1 outage")->out, "end\n");
    assert_no_scratch_is_left();
}

TEST(bad_options_are_refused)
{
    assert_contains(expect_exit(2, SURVIVOR "--recover 5")->err, "goes with --disrupt");
    assert_contains(expect_exit(2, SURVIVOR "--disrupt ' '")->err, "takes a command");
    assert_contains(expect_exit(2, SURVIVOR)->err, "nothing was judged");
}

TEST(a_disruption_is_drawn_among_a_few_calls_and_replays)
{
    const char *out =
        expect_exit(1, ZOO("outage/restart-forgets") "--only survive --out out " DISRUPT)->out;
    assert_contains(out, "disruption 1 begins");
    assert_contains(out, "Reproduced 10 of 10 times");
    assert_string_equal(shell("grep -c '^[a-z_]* k1' out/survive-1.replay")->out, "2\n");
    expect_exit(1, ON("outage/restart-forgets", "replay") DISRUPT "out");
    expect_exit(0, ON("lawful/survives-disruptions", "replay") DISRUPT "out");
    expect_exit(2, ON("outage/restart-forgets", "replay") "out");
}

TEST(a_power_cut_names_what_was_not_synced_and_replays)
{
    const char *out =
        expect_exit(1, ZOO("power/folder-not-synced") "--only synced/writes --out out")->out;
    assert_contains(out, "the power is cut. Not synced, and lost: the ");
    assert_contains(out, "Reproduced 10 of 10 times");
    expect_exit(1, ON("power/folder-not-synced", "replay") "out");
    expect_exit(0, ON("lawful/synced-files", "replay") "out");
}

TEST(what_was_left_out_is_unchecked)
{
    expect_exit(0, ZOO("lawful/files") "--target db --only add/free-key --format json");
    assert_contains(unchecked_for("locks-across-instances"), "no --disrupt");
    expect_exit(0, "cachetest run sqlite --target 'file:?sync=off' --only add --format json");
    assert_contains(unchecked_for("sessions"), "power cuts");
    expect_exit(0, "cachetest run sqlite --only synced --depth quick --format json");
    assert_string_equal(unchecked_for("sessions"), "[]");
    assert_string_equal(text_at(reported_case("synced/writes"), "status"), "pass");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(each_command_is_begun_and_ended_by_turns),
        SHELL_TEST(the_handles_have_so_long_to_recover),
        SHELL_TEST(a_command_that_fails_is_exit_2_and_is_still_ended),
        SHELL_TEST(end_is_run_after_ctrl_c),
        SHELL_TEST(bad_options_are_refused),
        SHELL_TEST(a_disruption_is_drawn_among_a_few_calls_and_replays),
        SHELL_TEST(a_power_cut_names_what_was_not_synced_and_replays),
        SHELL_TEST(what_was_left_out_is_unchecked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
