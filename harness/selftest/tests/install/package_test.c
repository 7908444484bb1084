/* The Debian package, unpacked. */
#include "shell.h"

#define DOC "root/usr/share/doc/cachetest"

static void unpack(void)
{
    expect_exit(0, "dpkg-deb -x \"$(\"$SOURCE/harness/package/build-deb\" \"$BUILD\" .)\" root");
}

static void it_needs_no_client_library(void)
{
    const char *needs = expect_exit(0, "dpkg-deb -f *.deb Depends")->out;
    assert_contains(needs, "libglib2.0");
    assert_contains(needs, "libfaketime");
    expect_exit(1, "dpkg-deb -f *.deb Depends | grep -E 'libpq|mariadb|hiredis'");
    expect_exit(1, "ldd root/usr/bin/cachetest | grep -E 'libpq|mariadb|hiredis'");
    assert_contains(expect_exit(0, "dpkg-deb -f *.deb Suggests")->out, "libpq5");
}

static void a_new_store_passes(void)
{
    expect_exit(0, "PATH=$PWD/root/usr/bin:/usr/bin; cachetest new s && "
                   "make -C s check ARGS='--only add'");
    expect_exit(0, "cc -shared -fPIC -I root/usr/include " DOC "/reference/stores/simple/memory.c");
}

static void every_link_of_the_manual_leads_somewhere(void)
{
    expect_exit(0, "python3 \"$SOURCE/harness/scripts/links\" " DOC);
    expect_exit(1, "rm " DOC "/docs/contract.md; python3 \"$SOURCE/harness/scripts/links\" " DOC);
}

static const char *completed(const char *line)
{
    return expect_exit(0,
                       "source root/usr/share/bash-completion/completions/cachetest;"
                       "COMP_WORDS=(cachetest %s); COMP_CWORD=$((${#COMP_WORDS[@]} - 1));"
                       "_cachetest; echo \"${COMPREPLY[*]}\"",
                       line)
        ->out;
}

static void bash_completes(void)
{
    assert_string_equal(completed("rep"), "replay\n");
    assert_string_equal(completed("run --disr"), "--disrupt\n");
    assert_string_equal(completed("run --only add/free"), "add/free-key\n");
    write_file("names", completed("run --allow ''"));
    expect_exit(0,
                "cachetest run memory --only add/free-key $(printf -- '--allow %%s ' $(<names))");
}

static void the_man_page_has_every_option(void)
{
    expect_exit(0, "zcat root/usr/share/man/man1/cachetest.1.gz | tr -d '\\\\' >page;"
                   "for each in run fuzz replay check bench new; do cachetest $each --help; done |"
                   "grep -Eo '^ +--[a-z-]+' | while read -r option; do"
                   "  grep -qe \"$option\" page || { echo \"$option\"; exit 1; }; done");
}

/* One test, since the package takes seconds to make. */
TEST(it_is_whole)
{
    unpack();
    it_needs_no_client_library();
    a_new_store_passes();
    every_link_of_the_manual_leads_somewhere();
    bash_completes();
    the_man_page_has_every_option();
}

int main(void)
{
    const struct CMUnitTest tests[] = {SHELL_TEST(it_is_whole)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
