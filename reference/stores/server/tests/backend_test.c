/* How each store sits on its server: its data as others see it, and settings that could trip it. */
#include "calls.h"

#include <inttypes.h>

#define TARGET (the_server()->target)
#define HEX_OF_K "6b00000000000000000000000000000000000000000000000000000000000000"

static void assert_keeps_its_largest_value(void *store)
{
    size_t size = traits_of(store).max_value_size;
    g_autofree char *text = g_malloc0(size + 1);
    for (size_t i = 0; i < size; i++)
        text[i] = (char)(1 + i % 251);
    g_autoptr(GString) value = g_string_new(NULL);
    assert_answer(add_text(store, "large", text), CACHE_OK);
    assert_answer(get_text(store, "large", value), CACHE_OK);
    assert_true(value->len == size && memcmp(value->str, text, size) == 0);
    assert_answer(delete_if_text(store, "large", text), CACHE_OK);
}

TEST(the_largest_value_is_kept)
{
    void *store = open_store(TARGET, "large");
    assert_true(traits_of(store).max_value_size >= (1 << 24) - 1);
    assert_keeps_its_largest_value(store);
    close_store(store);
}

TEST(a_space_is_any_lawful_name_and_nothing_else)
{
    close_store(open_store(TARGET, "select"));
    const char *bad[] = {"",      "a\"; --", "a`", "a*",
                         "Upper", "9",       "_",  "a23456789012345678901234567890123"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        void *store;
        assert_answer(try_open(TARGET, bad[i], &store), CACHE_ERROR);
        assert_contains(latest_call.error, "space's name");
        cache_config config = {.target = TARGET, .space = bad[i]};
        assert_answer(the_server()->driver->drop(&latest_call, &config), CACHE_ERROR);
    }
}

TEST(drop_takes_one_space_and_may_be_repeated)
{
    void *kept = open_store(TARGET, "gone_not"), *gone = open_store(TARGET, "gone");
    assert_answer(set_text(kept, "k", "kept"), CACHE_OK);
    for (int i = 0; i < 1500; i++) { /* more than one SCAN returns */
        g_autofree char *key = g_strdup_printf("%d", i);
        assert_answer(set_text(gone, key, ""), CACHE_OK);
    }
    close_store(gone);
    for (int i = 0; i < 2; i++) {
        cache_config config = {.target = TARGET, .space = "gone"};
        assert_answer(the_server()->driver->drop(&latest_call, &config), CACHE_OK);
        if (server_is("redis"))
            assert_string_equal(console("KEYS gone:*"), "\n");
        else
            assert_string_equal(
                console("SELECT count(*) FROM information_schema.tables WHERE table_name = 'gone'"),
                "0\n");
    }
    assert_holds(kept, "k", "kept");
    close_store(kept);
}

TEST(rows_of_version_0_1_0_take_the_later_methods_as_they_are)
{
    if (server_is("redis"))
        console("SET released:v1:" HEX_OF_K " 00000004000000000001mine PX 600000");
    else if (server_is("mysql"))
        console("CREATE TABLE released (key_hash BINARY(32) PRIMARY KEY, value MEDIUMBLOB NOT NULL,"
                " expires_at BIGINT NOT NULL);"
                " INSERT INTO released VALUES (x'" HEX_OF_K "', 'mine', 4000000000001)");
    else
        console("CREATE TABLE released (key_hash BYTEA PRIMARY KEY, value BYTEA NOT NULL,"
                " expires_at BIGINT NOT NULL);"
                " INSERT INTO released VALUES ('\\x" HEX_OF_K "', 'mine', 4000000000001)");
    void *store = open_store(TARGET, "released");
    assert_holds(store, "k", "mine");
    assert_answer(touch_key(store, "k", NOW + 1), CACHE_OK);
    assert_answer(extend_text(store, "k", "mine"), CACHE_OK);

    /* That version reads never as a time like any other. */
    if (server_is("redis")) {
        assert_string_equal(console("GET released:v1:" HEX_OF_K), "09223372036854775807mine\n");
        assert_true(g_ascii_strtoll(console("PTTL released:v1:" HEX_OF_K), NULL, 10) > LATER * 100);
    } else {
        assert_string_equal(console("SELECT expires_at FROM released WHERE value = 'mine'"),
                            "9223372036854775807\n");
    }
    close_store(store);
}

TEST(a_counter_is_exact_in_64_bits_and_is_left_alone_if_misused)
{
    void *store = open_store(TARGET, "misused");
    assert_answer(set_text(store, "k", "words"), CACHE_OK);
    assert_answer(increment(store, "k", 1, &(int64_t){0}), CACHE_ERROR);
    assert_holds(store, "k", "words");

    assert_counts(store, "n", INT64_MAX, INT64_MAX);
    assert_answer(increment(store, "n", 1, &(int64_t){0}), CACHE_ERROR);
    assert_counts(store, "n", INT64_MIN, -1);
    assert_counts(store, "n", -INT64_MAX, INT64_MIN);
    close_store(store);
}

/* Postgres and MySQL */

TEST(another_program_shares_the_table)
{
    void *store = open_store(TARGET, "cache");
    console("INSERT INTO cache (key_hash, value, expires_at) VALUES (%s, 'theirs', %" PRId64 ")",
            server_is("mysql") ? "x'" HEX_OF_K "'" : "'\\x" HEX_OF_K "'", NOW + 1);
    assert_holds(store, "k", "theirs");
    assert_answer(set_text(store, "k", "ours"), CACHE_OK);
    assert_string_equal(console("SELECT expires_at FROM cache WHERE value = 'ours'"),
                        "4000000060000\n");
    close_store(store);
}

TEST(a_table_of_another_shape_is_refused)
{
    void *store;
    console("CREATE TABLE orders (id INT)");
    assert_answer(try_open(TARGET, "orders", &store), CACHE_ERROR);
    assert_contains(latest_call.error, "key_hash");
}

TEST(an_account_that_cannot_create_tables_uses_one_that_is_there)
{
    close_store(open_store(TARGET, "granted"));
    const char *account = server_is("mysql") ? "clerk@localhost" : "clerk";
    console("CREATE USER %s %s 'word'; GRANT SELECT, INSERT, UPDATE, DELETE ON granted TO %s",
            account, server_is("mysql") ? "IDENTIFIED BY" : "PASSWORD", account);
    g_autofree char *target = g_strdup_printf(
        server_is("mysql") ? "socket=%s/socket;user=clerk;password=word;database=kit"
                           : "host=%s user=clerk password=word dbname=postgres",
        the_server()->folder);
    void *store = open_store(target, "granted");
    assert_answer(add_text(store, "k", "mine"), CACHE_OK);
    assert_answer(clear(store), CACHE_OK);
    close_store(store);
}

/* Real deadlocks are rare, so a trigger reports one for each of the first so many inserts. */
static void *open_deadlocking(const char *space, int deadlocks)
{
    void *store = open_store(TARGET, space);
    if (server_is("mysql"))
        console("DELIMITER //\nCREATE TRIGGER %s BEFORE INSERT ON %s FOR EACH ROW"
                " IF (@tries := IFNULL(@tries, 0) + 1) <= %d THEN SIGNAL SQLSTATE '40001'"
                " SET MYSQL_ERRNO = 1213, MESSAGE_TEXT = 'deadlock'; END IF//",
                space, space, deadlocks);
    else
        console("CREATE SEQUENCE %s_tries; CREATE FUNCTION %s() RETURNS trigger LANGUAGE plpgsql AS"
                " $$ BEGIN IF nextval('%s_tries') <= %d THEN RAISE deadlock_detected; END IF;"
                " RETURN NEW; END $$; CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON %s"
                " INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION %s()",
                space, space, space, deadlocks, space, space);
    return store;
}

TEST(a_deadlock_is_retried_and_counts_once)
{
    void *store = open_deadlocking("thrice", 3);
    assert_counts(store, "k", 1, 1);
    assert_counts(store, "k", 0, 1);
    close_store(store);
}

TEST(endless_deadlocks_end_with_the_timeout)
{
    void *store = open_deadlocking("endless", INT32_MAX);
    latest_call.timeout_ms = 100;
    int64_t started_us = g_get_monotonic_time();
    assert_answer(add_text(store, "k", "mine"), CACHE_ERROR);
    assert_true(g_get_monotonic_time() - started_us >= 100 * 1000);
    close_store(store);
}

/* Each of these changes what the server says of a write. */
TEST(mysql_answers_rightly_with_a_trigger_a_serial_column_and_another_language)
{
    close_store(open_store(TARGET, "odd"));
    console("ALTER TABLE odd ADD id BIGINT AUTO_INCREMENT, ADD KEY (id);"
            " CREATE TRIGGER odd AFTER UPDATE ON odd FOR EACH ROW SET @seen = 1;"
            " SET GLOBAL lc_messages = 'de_DE'");
    void *store = open_store(TARGET, "odd");
    console("SET GLOBAL lc_messages = DEFAULT");
    assert_counts(store, "k", 7, 7);
    assert_counts(store, "k", -9, -2);
    assert_counts(store, "k", 2, 0);
    assert_answer(touch_key(store, "k", LATER), CACHE_OK);
    assert_answer(touch_key(store, "absent", LATER), CACHE_NO);
    close_store(store);
}

TEST(mysql_overrides_lax_defaults_and_owns_up_to_a_small_packet)
{
    console("SET GLOBAL autocommit = 0, GLOBAL sql_mode = 'EMPTY_STRING_IS_NULL',"
            " GLOBAL max_allowed_packet = 65536");
    void *writer = open_store(TARGET, "lax"), *reader = open_store(TARGET, "lax");
    console("SET GLOBAL autocommit = DEFAULT, GLOBAL sql_mode = DEFAULT,"
            " GLOBAL max_allowed_packet = DEFAULT");
    assert_answer(set_text(writer, "k", ""), CACHE_OK);
    assert_holds(reader, "k", "");

    assert_int_equal(traits_of(writer).max_value_size, 65536);
    assert_keeps_its_largest_value(writer);
    static const char too_large[65537];
    assert_answer(set_bytes(writer, "k", too_large, sizeof too_large), CACHE_ERROR);
    assert_contains(latest_call.error, "at most 65536 bytes");
    assert_holds(writer, "k", "");
    close_store(writer);
    close_store(reader);
}

/* Redis */

TEST(redis_rows_have_a_fixed_layout_and_clear_themselves_away)
{
    void *store = open_store(TARGET, "layout");
    cache_key key = key_named("k");
    cache_time expires = g_get_real_time() / 1000 + 3600 * 1000;
    assert_answer(cache_redis_driver.set(store, &latest_call, &key,
                                         (cache_value){(const uint8_t *)"value", 5}, expires),
                  CACHE_OK);
    g_autofree char *row = g_strdup_printf("%020" PRId64 "value\n", expires);
    assert_string_equal(console("GET layout:v1:" HEX_OF_K), row);
    int64_t native = g_ascii_strtoll(console("PEXPIRETIME layout:v1:" HEX_OF_K), NULL, 10);
    assert_in_range(native, expires, expires + 2 * PATIENT_MS);

    g_autoptr(GString) value = g_string_new(NULL);
    console("SET layout:v1:" HEX_OF_K " short");
    assert_answer(get_text(store, "k", value), CACHE_ERROR);
    close_store(store);
}

TEST(redis_scripts_are_loaded_again_after_a_flush)
{
    void *store = open_store(TARGET, "flushed");
    assert_answer(add_text(store, "one", "mine"), CACHE_OK);
    console("SCRIPT FLUSH");
    assert_answer(add_text(store, "two", "mine"), CACHE_OK);
    close_store(store);
}

static uint32_t flags_under(const char *policy)
{
    console("CONFIG SET maxmemory 1gb maxmemory-policy %s", policy);
    void *store = open_store(TARGET, "policy");
    uint32_t flags = traits_of(store).flags;
    close_store(store);
    return flags;
}

TEST(redis_traits_follow_the_configuration)
{
    uint32_t always = CACHE_SHARED | CACHE_DURABLE | CACHE_FOREVER;
    assert_int_equal(flags_under("volatile-lru"), always | CACHE_EVICTS);
    assert_int_equal(flags_under("noeviction"), always);

    console("CONFIG SET proto-max-bulk-len 1mb");
    void *store = open_store(TARGET, "policy");
    assert_keeps_its_largest_value(store);
    console("CONFIG SET proto-max-bulk-len 512mb");
    close_store(store);
}

TEST(redis_out_of_memory_is_an_error_that_passes)
{
    void *store = open_store(TARGET, "full");
    assert_answer(add_text(store, "held", "mine"), CACHE_OK);
    console("CONFIG SET maxmemory 1 maxmemory-policy noeviction");
    assert_answer(extend_text(store, "held", "mine"), CACHE_OK);
    assert_answer(add_text(store, "k", "mine"), CACHE_ERROR);
    assert_contains(latest_call.error, "OOM");
    console("CONFIG SET maxmemory 0");
    assert_answer(add_text(store, "k", "mine"), CACHE_OK);
    close_store(store);
}

TEST(redis_serves_a_user_who_may_not_see_the_configuration)
{
    console("ACL SETUSER clerk on >word ~granted:* +@all -@dangerous");
    g_autofree char *target = g_strdup_printf("unix://clerk:word@%s?db=3", the_server()->socket);
    void *store = open_store(target, "granted");
    assert_answer(add_text(store, "k", "mine"), CACHE_OK);
    assert_true(traits_of(store).flags & CACHE_EVICTS);
    assert_string_equal(console("SELECT 3\nDBSIZE"), "OK\n1\n");
    close_store(store);
}

int main(void)
{
    const struct CMUnitTest all[] = {
        SHELL_TEST(the_largest_value_is_kept),
        SHELL_TEST(a_space_is_any_lawful_name_and_nothing_else),
        SHELL_TEST(drop_takes_one_space_and_may_be_repeated),
        SHELL_TEST(rows_of_version_0_1_0_take_the_later_methods_as_they_are),
        SHELL_TEST(a_counter_is_exact_in_64_bits_and_is_left_alone_if_misused),
    };
    const struct CMUnitTest sql[] = {
        SHELL_TEST(another_program_shares_the_table),
        SHELL_TEST(a_table_of_another_shape_is_refused),
        SHELL_TEST(an_account_that_cannot_create_tables_uses_one_that_is_there),
        SHELL_TEST(a_deadlock_is_retried_and_counts_once),
        SHELL_TEST(endless_deadlocks_end_with_the_timeout),
    };
    const struct CMUnitTest mysql[] = {
        SHELL_TEST(mysql_answers_rightly_with_a_trigger_a_serial_column_and_another_language),
        SHELL_TEST(mysql_overrides_lax_defaults_and_owns_up_to_a_small_packet),
    };
    const struct CMUnitTest redis[] = {
        SHELL_TEST(redis_rows_have_a_fixed_layout_and_clear_themselves_away),
        SHELL_TEST(redis_scripts_are_loaded_again_after_a_flush),
        SHELL_TEST(redis_traits_follow_the_configuration),
        SHELL_TEST(redis_out_of_memory_is_an_error_that_passes),
        SHELL_TEST(redis_serves_a_user_who_may_not_see_the_configuration),
    };
    int failed = cmocka_run_group_tests(all, NULL, NULL);
    failed += server_is("redis") ? cmocka_run_group_tests(redis, NULL, NULL)
                                 : cmocka_run_group_tests(sql, NULL, NULL);
    return failed + (server_is("mysql") ? cmocka_run_group_tests(mysql, NULL, NULL) : 0);
}
