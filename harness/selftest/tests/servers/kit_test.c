/* The kit against a real server: its reference store, broken ones, and other people's data. */
#include "calls.h"

#define TARGET "--target \"$CACHETEST_TARGET\" --seed 1 "

static const struct broken {
    const char *name;
    const char *kind;
    const char *shown_by;
} broken[] = {
    {"select-then-insert", "postgres", "shared/processes-overtake-add"},
    {"text-column", "mysql", "value/none-special"},
    {"expiry-first", "mysql", "add"},
    {"found-rows", "mysql", "add"},
    {"get-then-del", "redis", "shared/processes-overtake-delete-if"},
};

/* It has the kit's own prefix, and so is the likeliest to be swept up by mistake. */
static void *open_bystander(void)
{
    void *store = open_store(the_server()->target, "ct_bystander");
    assert_answer(set_text(store, "k", "not the kit's"), CACHE_OK);
    return store;
}

static const char *counting_query(void)
{
    return server_is("redis") ? "DBSIZE" : "SELECT count(*) FROM information_schema.tables";
}

static char *what_the_server_holds(void)
{
    return g_strdup(console("%s", counting_query()));
}

static void assert_untouched(void *bystander, const char *before)
{
    g_autofree char *after = what_the_server_holds();
    assert_string_equal(after, before);
    assert_holds(bystander, "k", "not the kit's");
    close_store(bystander);
}

TEST(the_reference_store_keeps_every_promise)
{
    void *bystander = open_bystander();
    g_autofree char *before = what_the_server_holds();
    const char *out =
        expect_exit(0, "cachetest run %s " TARGET "--depth quick", the_server()->kind)->out;
    assert_contains(out, "locks across instances  yes");
    assert_contains(out, "kills");
    assert_contains(out, "failing I/O");
    expect_exit(0, "cachetest run %s " TARGET "--only 'shared/processes-*'", the_server()->kind);
    expect_exit(0, "cachetest fuzz %s " TARGET "--seconds 2", the_server()->kind);
    assert_untouched(bystander, before);
}

TEST(the_cache_librarys_locks_hold_between_processes)
{
    expect_exit(0,
                "\"$BUILD/reference/cache/tests/cache_lock_processes\" "
                "\"$BUILD/lib/cachetest/%s.so\" \"$CACHETEST_TARGET\"",
                the_server()->kind);
}

TEST(each_broken_store_is_caught_and_cleared_away)
{
    void *bystander = open_bystander();
    g_autofree char *before = what_the_server_holds();
    size_t caught = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(broken); i++) {
        if (!server_is(broken[i].kind))
            continue;
        expect_exit(
            1, "cachetest run \"$BUILD/broken-on-servers/%s.so\" " TARGET "--only %s --fail-fast",
            broken[i].name, broken[i].shown_by);
        caught++;
    }
    assert_true(caught > 0);
    assert_untouched(bystander, before);
}

/* The subcommand would go on for minutes. Its Ctrl-C comes once it has something on the server. */
static void interrupt(const char *subcommand, const char *options)
{
    void *bystander = open_bystander();
    g_autofree char *before = what_the_server_holds();
    expect_exit(130,
                "count() { %s <<<'%s'; }; before=$(count); cachetest %s %s " TARGET "%s & "
                "while test \"$(count)\" = \"$before\"; do kill -0 $! || exit; sleep 0.05; done; "
                "kill -INT $!; wait $!",
                the_server()->console, counting_query(), subcommand, the_server()->kind, options);
    assert_untouched(bystander, before);
    assert_no_scratch_is_left();
}

TEST(an_interruption_removes_the_spaces)
{
    interrupt("run", "--depth deep --only 'shared/processes-*workload' --only '*/*stress'");
    interrupt("fuzz", "--seconds 600");
}

/* The Ctrl-C comes while the server is slow to make the nth table, which it goes on to commit. */
static void interrupt_making_of_table(int nth)
{
    g_autofree char *before = what_the_server_holds();
    console("CREATE SEQUENCE made; CREATE FUNCTION linger() RETURNS event_trigger AS $$ BEGIN"
            " IF nextval('made') >= %d THEN PERFORM pg_sleep(0.6); END IF; END $$ LANGUAGE plpgsql;"
            " CREATE EVENT TRIGGER linger ON ddl_command_end WHEN TAG IN ('CREATE TABLE')"
            " EXECUTE FUNCTION linger()",
            nth);
    expect_exit(130,
                "cachetest run postgres " TARGET "& "
                "until %s <<<'SELECT wait_event FROM pg_stat_activity' | grep -q PgSleep; do "
                "kill -0 $! || exit; done; kill -INT $!; wait $!",
                the_server()->console);
    await_console("SELECT count(*) FROM pg_stat_activity WHERE query LIKE 'CREATE TABLE%'", "0\n");
    console("DROP FUNCTION linger CASCADE; DROP SEQUENCE made");
    assert_string_equal(console("%s", counting_query()), before);
}

TEST(an_interruption_removes_a_space_that_is_being_made)
{
    interrupt_making_of_table(1);
    interrupt_making_of_table(5);
}

static const char *disrupt(int status, const char *disruption)
{
    return expect_exit(status,
                       "cachetest run %s " TARGET "--only survive --depth quick "
                       "--disrupt '\"$SOURCE/harness/servers\" %s \"$CACHETEST_TARGET\"'",
                       the_server()->kind, disruption)
        ->out;
}

TEST(it_survives_what_its_server_does)
{
    disrupt(0, "restart");
    disrupt(0, "freeze");
    if (server_is("redis")) /* which has no synchronous replica */
        assert_contains(disrupt(1, "failover"), "disruption 1 ends");
    else
        disrupt(0, "sync-failover");
}

TEST(the_redis_recipe_passes_by_its_own_clock)
{
    const char *out =
        expect_exit(0, "cachetest run redis-recipe " TARGET "--depth quick --format json")->out;
    assert_contains(out, "\"own_clock\": true");
    assert_contains(out, "own clock cannot be moved");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(the_reference_store_keeps_every_promise),
        SHELL_TEST(the_cache_librarys_locks_hold_between_processes),
        SHELL_TEST(each_broken_store_is_caught_and_cleared_away),
        SHELL_TEST(an_interruption_removes_the_spaces),
        SHELL_TEST(it_survives_what_its_server_does),
    };
    const struct CMUnitTest on_postgres[] = {
        SHELL_TEST(an_interruption_removes_a_space_that_is_being_made),
    };
    const struct CMUnitTest on_redis[] = {SHELL_TEST(the_redis_recipe_passes_by_its_own_clock)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    if (server_is("postgres"))
        failures += cmocka_run_group_tests(on_postgres, NULL, NULL);
    if (server_is("redis"))
        failures += cmocka_run_group_tests(on_redis, NULL, NULL);
    return failures;
}
