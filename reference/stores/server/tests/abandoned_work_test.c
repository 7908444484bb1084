/* A statement that nobody waits for any more must not stay on an SQL server. */
#include "calls.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SHORT_MS = 60
};

static void *store;
static FILE *blocker; /* a console, with a transaction open */

static const char *count_of_waiters(void)
{
    return server_is("mysql")
               ? "SELECT count(*) FROM information_schema.processlist WHERE command = 'Execute'"
                 " OR command = 'Prepare'"
               : "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
                 " OR wait_event = 'PgSleep'";
}

static void block_with(const char *statement)
{
    g_autofree char *command = g_strdup_printf("%s >/dev/null", the_server()->console);
    blocker = popen(command, "we");
    fprintf(blocker, "BEGIN; %s;\n\\! touch blocking\n", statement);
    fflush(blocker);
    expect_exit(0, "timeout 60 sh -c 'until [ -e blocking ]; do sleep 0.01; done'");
}

static void lock_table(void)
{
    block_with(server_is("mysql") ? "LOCK TABLES held WRITE" : "LOCK TABLE held");
}

static void lock_rows(void)
{
    block_with("SELECT 1 FROM held FOR UPDATE");
}

static void unblock(void)
{
    if (blocker)
        pclose(g_steal_pointer(&blocker));
}

static int set_up(void **state)
{
    store = open_store(the_server()->target, "held");
    assert_answer(set_text(store, "k", "before"), CACHE_OK);
    return shell_setup(state);
}

static int tear_down(void **state)
{
    unblock();
    g_clear_pointer(&store, close_store);
    return shell_teardown(state);
}

static void assert_times_out(cache_result result)
{
    assert_answer(result, CACHE_ERROR);
    assert_contains(latest_call.error, "timed out");
}

TEST(gets_on_a_locked_table_do_not_pile_up)
{
    g_autoptr(GString) value = g_string_new(NULL);
    lock_table();
    latest_call.timeout_ms = SHORT_MS;
    for (int i = 0; i < POOL_SIZE + 4; i++)
        assert_times_out(get_text(store, "k", value));
    assert_in_range(g_ascii_strtoll(console("%s", count_of_waiters()), NULL, 10), 0, POOL_SIZE);
    await_console(count_of_waiters(), "0\n");

    unblock();
    latest_call.timeout_ms = PATIENT_MS;
    assert_holds(store, "k", "before");
}

TEST(a_write_that_timed_out_on_a_locked_row_never_happens)
{
    lock_rows();
    latest_call.timeout_ms = SHORT_MS;
    assert_times_out(set_text(store, "k", "late"));
    await_console(count_of_waiters(), "0\n");

    unblock();
    latest_call.timeout_ms = PATIENT_MS;
    assert_holds(store, "k", "before");
}

TEST(a_patient_write_waits_a_lock_out)
{
    lock_rows();
    /* The mysql store has the server end each wait after a second or two. */
    fputs(server_is("mysql") ? "DO SLEEP(2.2); COMMIT;\n" : "SELECT pg_sleep(0.1); COMMIT;\n",
          blocker);
    fflush(blocker);
    assert_answer(set_text(store, "k", "after"), CACHE_OK);
}

TEST(a_slow_statement_is_ended_even_if_the_store_closes_at_once)
{
    void *slow = open_store(the_server()->target, "slow");
    if (server_is("mysql"))
        console("CREATE TRIGGER slow BEFORE INSERT ON slow FOR EACH ROW"
                " SET @spent = BENCHMARK(1e12, MD5(NEW.value))");
    else
        console("CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS"
                " $$ BEGIN PERFORM pg_sleep(600); RETURN NEW; END $$;"
                " CREATE TRIGGER slow BEFORE INSERT ON slow FOR EACH ROW EXECUTE FUNCTION slow()");
    latest_call.timeout_ms = 5 * SHORT_MS;
    assert_times_out(set_text(slow, "k", "late"));
    close_store(slow);
    await_console(count_of_waiters(), "0\n");
}

TEST(the_wait_of_a_killed_program_ends)
{
    lock_rows();
    pid_t child = fork();
    if (child == 0)
        _exit(set_text(open_store(the_server()->target, "held"), "k", "late"));
    await_console(count_of_waiters(), "1\n");
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    await_console(count_of_waiters(), "0\n");
}

int main(void)
{
#define HELD_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        HELD_TEST(gets_on_a_locked_table_do_not_pile_up),
        HELD_TEST(a_write_that_timed_out_on_a_locked_row_never_happens),
        HELD_TEST(a_patient_write_waits_a_lock_out),
        HELD_TEST(a_slow_statement_is_ended_even_if_the_store_closes_at_once),
    };
    /* A pooler's sessions are not the store's to configure. */
    const struct CMUnitTest direct[] = {HELD_TEST(the_wait_of_a_killed_program_ends)};
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    return failed + (server_is("pgbouncer") ? 0 : cmocka_run_group_tests(direct, NULL, NULL));
}
