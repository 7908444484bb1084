/* When the mysql and redis stores use TLS, and whom they trust. */
#include "calls.h"

static relay *wire;

static int set_up(void **state)
{
    int status = shell_setup(state);
    wire = start_tls_relay();
    return status;
}

static int tear_down(void **state)
{
    relay_stop(wire);
    return shell_teardown(state);
}

static void assert_works(const char *url)
{
    void *store = open_store(url, "private");
    assert_answer(set_text(store, "k", "value"), CACHE_OK);
    assert_holds(store, "k", "value");
    close_store(store);
}

static void assert_refused(const char *url, const char *cause)
{
    void *store;
    assert_answer(try_open(url, "private", &store), CACHE_ERROR);
    assert_contains(latest_call.error, cause);
}

TEST(a_certificate_for_another_host_is_refused)
{
    /* Connector/C 3.4 excuses 127.0.0.1 when it is spelt in full. */
    g_autofree char *url = verifying_url(server_is("mysql") ? "127.1" : "127.0.0.1", wire->port);
    assert_refused(url, server_is("redis") ? "mismatch" : "TLS");
}

/* Redis */

TEST(without_an_authority_of_its_own_it_trusts_the_systems)
{
    g_autofree char *url = g_strdup_printf("rediss://localhost:%d", wire->port);
    assert_refused(url, "certificate is refused");

    g_autofree char *authority = g_strdup_printf("%s/cert.pem", the_server()->folder);
    g_setenv("SSL_CERT_FILE", authority, TRUE);
    assert_works(url);
    g_unsetenv("SSL_CERT_FILE");
}

TEST(it_shows_a_certificate_to_a_server_that_asks)
{
    console("CONFIG SET tls-auth-clients yes");
    g_autofree char *anonymous = verifying_url("localhost", wire->port);
    assert_refused(anonymous, "TLS");
    g_autofree char *known = g_strdup_printf("%s&ssl_cert=%s/cert.pem&ssl_key=%s/key.pem",
                                             anonymous, the_server()->folder, the_server()->folder);
    assert_works(known);
    console("CONFIG SET tls-auth-clients optional");
}

TEST(a_missing_file_is_named_by_its_setting)
{
    g_autofree char *url = g_strdup_printf("rediss://localhost:%d?ssl_ca=absent", wire->port);
    assert_refused(url, "ssl_ca: No such file");
}

/* MySQL */

TEST(an_offer_of_tls_is_taken)
{
    console("CREATE USER careful@localhost REQUIRE SSL; GRANT ALL ON kit.* TO careful@localhost");
    g_autofree char *url = g_strdup_printf("mysql://careful@127.0.0.1:%d/kit", wire->port);
    assert_works(url);
}

TEST(a_server_without_tls_serves_only_a_target_that_does_not_ask_for_it)
{
    tell_server("crash", "");
    tell_server("revive", "--skip-ssl");
    g_autofree char *easy = g_strdup_printf(the_server()->loopback_url, wire->port);
    assert_works(easy);
    assert_works(the_server()->target);
    g_autofree char *strict = verifying_url("localhost", wire->port);
    assert_refused(strict, "SSL is required");
}

int main(void)
{
#define TLS_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest redis[] = {
        TLS_TEST(a_certificate_for_another_host_is_refused),
        TLS_TEST(without_an_authority_of_its_own_it_trusts_the_systems),
        TLS_TEST(it_shows_a_certificate_to_a_server_that_asks),
        TLS_TEST(a_missing_file_is_named_by_its_setting),
    };
    const struct CMUnitTest mysql[] = {
        TLS_TEST(a_certificate_for_another_host_is_refused),
        TLS_TEST(an_offer_of_tls_is_taken),
        TLS_TEST(a_server_without_tls_serves_only_a_target_that_does_not_ask_for_it),
    };
    return server_is("redis") ? cmocka_run_group_tests(redis, NULL, NULL)
                              : cmocka_run_group_tests(mysql, NULL, NULL);
}
