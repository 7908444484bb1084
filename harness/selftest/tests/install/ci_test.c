/* The scripts behind the GitHub action and the GitLab job. */
#include "shell.h"

#define CHECK "CACHETEST_FUZZ_SECONDS=1 \"$SOURCE/harness/ci/check\""
#define FEW "CACHETEST_OPTIONS=\"--only 'expiry/*'\" "

TEST(the_kit_installs_and_a_new_store_passes)
{
    /* With no optimization, which builds in half the time. */
    expect_exit(0, "CMAKE_BUILD_TYPE=None \"$SOURCE/harness/ci/install\" \"$PWD/kit\"");
    expect_exit(0, "PATH=$PWD/kit/bin:/usr/bin; cachetest new s && cd s && " FEW CHECK);
    assert_contains(expect_exit(0, "cat s/cachetest-report/junit.xml")->out, "expiry/by-now");
    assert_string_equal(shell("ls s/cachetest-report")->out, "junit.xml\nreport.html\n");
}

TEST(a_broken_store_fails_and_its_findings_are_kept)
{
    expect_exit(0, "cachetest new . && sed -i.right 's/now < found/now <= found/' store.c");
    expect_exit(2, FEW CHECK);
    assert_contains(expect_exit(0, "cat cachetest-report/junit.xml")->out, "<failure");
    expect_exit(0, "mv cachetest-report/findings regressions");

    const char *only_replay = "CACHETEST_STORE=./store.so CACHETEST_OPTIONS='--only key/every-bit' "
                              "CACHETEST_FUZZ_SECONDS=0 \"$SOURCE/harness/ci/check\"";
    assert_contains(expect_exit(1, "%s", only_replay)->out, "FAIL regressions/");
    expect_exit(0, "cp store.c.right store.c && make store.so && %s", only_replay);
}

TEST(fuzzing_finds_what_the_chosen_cases_do_not)
{
    expect_exit(1, "HABIT=deletes-nothing CACHETEST_STORE=\"'$BUILD/awkward.so'\" "
                   "CACHETEST_OPTIONS='--only add/free-key' " CHECK);
    expect_exit(0, "ls cachetest-report/findings/*.replay");
}

TEST(an_input_stays_text)
{
    expect_exit(0, "cachetest new . && CACHETEST_FUZZ_SECONDS=0 CACHETEST_OPTIONS='--only add "
                   "--target \"$(shell touch${IFS}ran)`touch ran`; touch ran\"' "
                   "\"$SOURCE/harness/ci/check\" && test ! -e ran");
    expect_exit(2, "CACHETEST_STORE=\"'unclosed\" " CHECK);
}

TEST(each_job_pins_this_version_and_names_scripts_that_exist)
{
    expect_exit(0,
                "set -e; cachetest new .; version=$(cachetest --version);"
                "for job in .github/workflows/cachetest.yml \"$SOURCE/harness/ci/gitlab.yml\"; do"
                "  grep -F \"branch v${version#* } \" \"$job\"; done; cd \"$SOURCE\";"
                "for script in $(grep -oh 'harness/ci/[a-z]*' action.yml harness/ci/*.yml); do"
                "  test -x \"$script\"; done");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(the_kit_installs_and_a_new_store_passes),
        SHELL_TEST(a_broken_store_fails_and_its_findings_are_kept),
        SHELL_TEST(fuzzing_finds_what_the_chosen_cases_do_not),
        SHELL_TEST(an_input_stays_text),
        SHELL_TEST(each_job_pins_this_version_and_names_scripts_that_exist),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
