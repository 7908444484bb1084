/* Ordinary ways to run each server that are not its defaults. */
#include "calls.h"
#include "redis_link.h"

#include <unistd.h>

#define TARGET (the_server()->target)

static void assert_every_method_works(const char *target, const char *space)
{
    const cache_driver *driver = the_server()->driver;
    cache_key key = key_named("k");
    void *store = open_store(target, space);
    assert_answer(add_text(store, "k", "mine"), CACHE_OK);
    assert_answer(delete_if_text(store, "k", "mine"), CACHE_OK);
    assert_answer(set_text(store, "k", "value"), CACHE_OK);
    assert_holds(store, "k", "value");
    assert_answer(driver->delete_key(store, &latest_call, &key), CACHE_OK);
    assert_answer(set_text(store, "k", "value"), CACHE_OK);
    assert_answer(driver->prune(store, &latest_call, LATER), CACHE_OK);
    assert_answer(add_text(store, "k", "mine"), CACHE_OK);
    assert_answer(extend_text(store, "k", "mine"), CACHE_OK);
    assert_answer(touch_key(store, "k", LATER), CACHE_OK);
    assert_answer(clear(store), CACHE_OK);
    assert_counts(store, "k", -1, -1);
    assert_counts(store, "k", -1, -2);
    close_store(store);
    assert_answer(driver->drop(&latest_call, &(cache_config){target, space}), CACHE_OK);
}

/* PgBouncer */

TEST(spaces_that_share_a_poolers_sessions_stay_apart)
{
    void *one = open_store(TARGET, "one"), *other = open_store(TARGET, "other");
    for (int i = 0; i < 3; i++) {
        assert_answer(set_text(one, "k", "one's"), CACHE_OK);
        assert_answer(set_text(other, "k", "the other's"), CACHE_OK);
        assert_holds(one, "k", "one's");
        assert_holds(other, "k", "the other's");
    }
    assert_string_equal(console("SELECT count(*) FROM pg_prepared_statements"), "0\n");
    close_store(one);
    close_store(other);
    assert_every_method_works(TARGET, "pooled");
}

TEST(the_kit_passes_through_a_pooler)
{
    expect_exit(0, "cachetest run postgres --target \"$CACHETEST_TARGET\" --seed 1 --depth quick"
                   " --only add --only owner --only prune --only space");
}

/* Postgres */

TEST(a_silent_first_host_is_passed_over)
{
    int port = 0, silent = listen_on("127.0.0.1", &port);
    g_autofree char *target = g_strdup_printf(
        "host=127.0.0.1,%s port=%d,5432 user=kit dbname=postgres", the_server()->folder, port);
    void *store;
    latest_call.timeout_ms = 3000;
    assert_answer(try_open(target, "listed", &store), CACHE_OK);
    close_store(store);
    close(silent);
}

TEST(a_host_that_is_only_slow_gets_longer_turns)
{
    relay *slow = relay_start(the_server()->socket);
    slow->lag_ms = 300;
    /* So many hosts leave each a first turn of 250 ms. */
    g_autoptr(GString) target = g_string_new(NULL);
    g_string_printf(target, "user=kit dbname=postgres sslmode=disable port=%d host=127.0.0.1",
                    slow->port);
    for (int i = 0; i < PATIENT_MS / 250; i++)
        g_string_append(target, ",/nonexistent");
    close_store(open_store(target->str, "listed"));
    assert_true(slow->connections > 1);
    relay_stop(slow);
}

TEST(a_servers_refusal_is_reported_before_anothers_absence)
{
    g_autofree char *target =
        g_strdup_printf("host=%s,/nonexistent user=kit dbname=mistyped", the_server()->folder);
    void *store;
    assert_answer(try_open(target, "listed", &store), CACHE_ERROR);
    assert_contains(latest_call.error, "mistyped");
}

TEST(each_host_is_asked_for_the_role_that_the_target_wants)
{
    g_autofree char *either = g_strdup_printf("%s&target_session_attrs=prefer-standby", TARGET);
    close_store(open_store(either, "listed"));
    g_autofree char *standby = g_strdup_printf("%s&target_session_attrs=standby", TARGET);
    void *store;
    assert_answer(try_open(standby, "listed", &store), CACHE_ERROR);
    assert_contains(latest_call.error, "standby");
}

/* MySQL */

TEST(safe_updates_are_no_hindrance)
{
    console("SET GLOBAL sql_safe_updates = 1, GLOBAL max_join_size = 1");
    assert_every_method_works(TARGET, "safe");
    console("SET GLOBAL sql_safe_updates = DEFAULT, GLOBAL max_join_size = DEFAULT");
}

TEST(a_binary_log_of_statements_takes_every_write_without_a_warning)
{
    tell_server("crash", "");
    tell_server("revive", "--log-bin=log --server-id=1 --binlog-format=STATEMENT");
    assert_string_equal(console("SELECT @@log_bin, @@binlog_format"), "1\tSTATEMENT\n");
    assert_every_method_works(TARGET, "logged");
    expect_exit(1, "grep -i unsafe %s/log", the_server()->folder);
}

/* Redis */

static void assert_demotion_is_noticed(cache_result (*call)(void *, const char *, const char *),
                                       const char *key, const char *value)
{
    relay *wire = relay_start(the_server()->socket);
    g_autofree char *url = g_strdup_printf(the_server()->loopback_url, wire->port);
    void *store = open_store(url, "demoted");
    assert_answer(set_text(store, "held", "mine"), CACHE_OK);

    int port = 0, silent_primary = listen_on("127.0.0.1", &port);
    console("REPLICAOF 127.0.0.1 %d", port);
    cache_result result = call(store, key, value);
    console("REPLICAOF NO ONE");
    assert_answer(result, CACHE_ERROR);
    assert_holds(store, "held", "mine");
    assert_int_equal(wire->connections, 2);

    close(silent_primary);
    close_store(store);
    relay_stop(wire);
}

static cache_result clear_nothing(void *store, const char *key, const char *value)
{
    (void)key, (void)value;
    return cache_pool_run(store, &latest_call, cache_redis_clear, "unused");
}

TEST(a_demoted_primary_decides_no_lock_and_is_left)
{
    assert_demotion_is_noticed(add_text, "free", "mine");
    assert_demotion_is_noticed(add_text, "held", "rival");
    assert_demotion_is_noticed(delete_if_text, "held", "mine");
    assert_demotion_is_noticed(delete_if_text, "held", "rival");
    assert_demotion_is_noticed(delete_if_text, "free", "mine");
    assert_demotion_is_noticed(extend_text, "held", "mine");
    assert_demotion_is_noticed(extend_text, "held", "rival");
    assert_demotion_is_noticed(extend_text, "free", "mine");
    assert_demotion_is_noticed(clear_nothing, NULL, NULL);

    console("CONFIG SET replica-serve-stale-data no");
    assert_demotion_is_noticed(add_text, "free", "mine");
}

/* These are Redis 6.2's words. A later server has to be asked to say them. */
TEST(a_demotion_is_known_inside_a_script_error)
{
    static const char script[] =
        "return {err = 'ERR Error running script (call to f_0): @user_script:1: @user_script: 1:"
        " -READONLY You can\\'t write against a read only replica.'}";
    cache_attempt attempt = cache_attempt_begin(&latest_call);
    g_autofree void *address = cache_redis_connector.parse(&attempt, TARGET);
    void *link = cache_redis_connector.connect(&attempt, address, "demoted");
    assert_null(cache_redis_command(link, &attempt, "EVAL %s 0", script));
    assert_int_equal(attempt.failure, CACHE_DEMOTED);
    cache_redis_connector.disconnect(link);
}

TEST(a_full_server_is_not_taken_for_a_wrong_password)
{
    console("ACL SETUSER clerk on >hush ~* +@all");
    g_autofree char *right = g_strdup_printf("unix://clerk:hush@%s", the_server()->socket);
    g_autofree char *wrong = g_strdup_printf("unix://clerk:hushed@%s", the_server()->socket);
    void *last = open_store(right, "crowded"), *store;
    assert_answer(try_open(wrong, "crowded", &store), CACHE_ERROR);
    assert_contains(latest_call.error, "password");
    assert_lacks(latest_call.error, "hush");

    console("CONFIG SET maxclients 1");
    /* The server may hang up before or after it is asked. */
    for (int i = 0; i < 40; i++) {
        assert_answer(try_open(i % 2 ? right : TARGET, "crowded", &store), CACHE_ERROR);
        assert_contains(latest_call.error, "max number of clients");
    }
    close_store(last);
    await_console("CONFIG SET maxclients 100", "OK\n");
}

int main(void)
{
    const struct CMUnitTest pgbouncer[] = {
        SHELL_TEST(spaces_that_share_a_poolers_sessions_stay_apart),
        SHELL_TEST(the_kit_passes_through_a_pooler),
    };
    const struct CMUnitTest postgres[] = {
        SHELL_TEST(a_silent_first_host_is_passed_over),
        SHELL_TEST(a_host_that_is_only_slow_gets_longer_turns),
        SHELL_TEST(a_servers_refusal_is_reported_before_anothers_absence),
        SHELL_TEST(each_host_is_asked_for_the_role_that_the_target_wants),
    };
    const struct CMUnitTest mysql[] = {
        SHELL_TEST(safe_updates_are_no_hindrance),
        SHELL_TEST(a_binary_log_of_statements_takes_every_write_without_a_warning),
    };
    const struct CMUnitTest redis[] = {
        SHELL_TEST(a_demoted_primary_decides_no_lock_and_is_left),
        SHELL_TEST(a_demotion_is_known_inside_a_script_error),
        SHELL_TEST(a_full_server_is_not_taken_for_a_wrong_password),
    };
    return server_is("pgbouncer")  ? cmocka_run_group_tests(pgbouncer, NULL, NULL)
           : server_is("postgres") ? cmocka_run_group_tests(postgres, NULL, NULL)
           : server_is("mysql")    ? cmocka_run_group_tests(mysql, NULL, NULL)
                                   : cmocka_run_group_tests(redis, NULL, NULL);
}
