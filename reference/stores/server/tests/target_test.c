/* Reading targets. Nothing here connects. */
#include "mysql_link.h"
#include "postgres_link.h"
#include "redis_link.h"
#include "shell.h"
#include "target.h"

static const cache_connector *const mysql = &cache_mysql_connector;
static const cache_connector *const postgres = &cache_postgres_connector;
static const cache_connector *const redis = &cache_redis_connector;

static cache_call call;

static void *parse(const cache_connector *connector, const char *text)
{
    call = (cache_call){0};
    cache_attempt attempt = cache_attempt_begin(&call);
    return connector->parse(&attempt, text);
}

static void expect(const cache_connector *connector, const char *text, const char *settings)
{
    cache_target *target = parse(connector, text);
    if (!target) {
        fail_msg("%s: %s", text, call.error);
        return;
    }
    const char *parts[] = {target->user,   target->password, target->host,  target->port,
                           target->socket, target->database, target->ssl_ca};
    g_autoptr(GString) found = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        g_string_append_printf(found, "%s%s", i ? " " : "", parts[i] ? parts[i] : "-");
    assert_string_equal(found->str, settings);
    free(target);
}

static void expect_refusal(const cache_connector *connector, const char *text, const char *cause)
{
    assert_null(parse(connector, text));
    assert_contains(call.error, cause);
    assert_lacks(call.error, "hush");
}

TEST(urls_are_split_and_decoded)
{
    expect(mysql, "mysql://app:p%40:s%2F@db:3307/shop", "app p@:s/ db 3307 - shop -");
    expect(mysql, " MariaDB://[::1]/shop?ssl_ca=/ca.pem&user=app\r\n",
           "app - ::1 - - shop /ca.pem");
    expect(mysql, "mysql://app@localhost/shop?socket=/run/s", "app - - - /run/s shop -");
    expect(redis, "redis://cache", "- - cache - - - -");
    expect(redis, "redis://cache:1/", "- - cache 1 - - -");
    expect(redis, "redis://:word@cache/2", "- word cache - - 2 -");
    expect(redis, "redis://word@cache", "- word cache - - - -");
    expect(redis, "unix:///run/s?db=2", "- - - - /run/s 2 -");
    expect(redis, "redis+unix://app:word@/run/s", "app word - - /run/s - -");
}

TEST(pairs_may_have_braces_and_stray_spaces)
{
    expect(mysql, "host=db;port=1;user=app;password=a=b://;db=shop", "app a=b:// db 1 - shop -");
    expect(mysql, " HOST = db ;; Password = {a;b}}c} ; \n", "- a;b}c db - - - -");
    expect(mysql, "socket=/run/s;password={}", "- - - - /run/s - -");
}

TEST(there_is_no_default_address)
{
    const cache_connector *connectors[] = {postgres, mysql, redis};
    for (size_t i = 0; i < G_N_ELEMENTS(connectors); i++) {
        expect_refusal(connectors[i], NULL, "no default");
        expect_refusal(connectors[i], " \n", "no default");
        expect_refusal(connectors[i], "password=hush", "no default");
        expect_refusal(connectors[i], "host=", "no default");
    }
    expect_refusal(postgres, "postgresql:///shop", "no default");
    expect_refusal(postgres, "host=db,", "no default");
    expect_refusal(postgres, "host=a,,b", "no default");
    expect_refusal(mysql, "mysql://app:hush@/shop", "no default");
    expect_refusal(redis, "redis://:6379", "no default");
    expect_refusal(redis, "unix://", "no default");
}

TEST(a_mistyped_target_names_its_fault_and_not_its_password)
{
    expect_refusal(postgres, "postgresql://app:a@hush@db/shop", "%40");
    expect_refusal(postgres, "postgresql://app:1/hush@db/shop", "%40");
    expect_refusal(postgres, "postgresql://app:hush/shop", "port");
    expect_refusal(postgres, "postgresql://app:hush%zz@db/shop", "libpq");
    expect_refusal(postgres, "host=db password=a hush", "libpq");
    expect_refusal(postgres, "host= password=hush", "runs on");
    expect_refusal(postgres, "host=db;password=hush", "runs on");
    expect_refusal(postgres, "host=a,b port=1,2,3 password=hush", "differ in length");
    expect_refusal(postgres, "mysql://app:hush@db/shop", "libpq");

    expect_refusal(mysql, "mysql://app:a@hush@db/shop", "%40");
    expect_refusal(mysql, "mysql://app:1?hush@db/shop", "%40");
    expect_refusal(mysql, "mysql://app:hush/shop", "shape");
    expect_refusal(mysql, "mysql://app:hush%@db", "%25");
    expect_refusal(mysql, "mysql://app:hush%00@db", "%00");
    expect_refusal(mysql, "mysql://db:65536", "port");
    expect_refusal(mysql, "mysql://db?hush", "no =");
    expect_refusal(mysql, "mysql://db?socket=/run/s", "both");
    expect_refusal(mysql, "mysql://app:hush@db?password=hush", "twice");
    expect_refusal(mysql, "redis://app:hush@db", "scheme");
    expect_refusal(mysql, "host=db password=hush", "runs on");
    expect_refusal(mysql, "host=db;password=a;hush=b", "none of");
    expect_refusal(mysql, "host=db;password={hush", "must end");
    expect_refusal(mysql, "host=db;password={a}hush", "must end");
    expect_refusal(mysql, "app:hush@db", "neither");

    expect_refusal(redis, "unix://:hush@/run/s?ssl_ca=/ca.pem", "TLS");
    expect_refusal(redis, "redis://cache/hush", "not a number");
    g_autofree char *long_path = g_strdup_printf("unix:///%0200d", 0);
    expect_refusal(redis, long_path, "too long");
}

TEST(postgres_settings_are_quoted_and_the_address_is_pinned)
{
    char *conninfo = parse(postgres, "postgresql://app:a'%5C@db?sslmode=require\n");
    assert_string_equal(conninfo, "user='app' password='a\\'\\\\' dbname='' host='db' hostaddr='' "
                                  "port='' sslmode='require' ");
    free(conninfo);
}

TEST(any_jumble_is_read_or_refused_with_a_message)
{
    const char *bits[] = {"mysql://", "unix://", "host=", "password=", "db",   "1", ":", "@",
                          "/",        "?",       "&",     "=",         ";",    "{", "}", "%",
                          "%41",      "[",       "]",     " ",         "\xff", ","};
    const cache_connector *connectors[] = {postgres, mysql, redis};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 6000; round++) {
        g_autoptr(GString) text = g_string_new(bits[g_rand_int_range(random, 0, 4)]);
        for (int left = g_rand_int_range(random, 0, 9); left > 0; left--)
            g_string_append(text, bits[g_rand_int_range(random, 0, G_N_ELEMENTS(bits))]);
        void *address = parse(connectors[round % 3], text->str);
        assert_int_equal(address == NULL, g_str_has_prefix(call.error, "bad target: "));
        free(address);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(urls_are_split_and_decoded),
        cmocka_unit_test(pairs_may_have_braces_and_stray_spaces),
        cmocka_unit_test(there_is_no_default_address),
        cmocka_unit_test(a_mistyped_target_names_its_fault_and_not_its_password),
        cmocka_unit_test(postgres_settings_are_quoted_and_the_address_is_pinned),
        cmocka_unit_test(any_jumble_is_read_or_refused_with_a_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
