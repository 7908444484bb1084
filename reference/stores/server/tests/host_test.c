/* A store is a guest in its host's process: it leaves signals alone, and no lookup holds it up. */
#include "calls.h"

#include <dlfcn.h>
#include <netdb.h>
#include <signal.h>
#include <unistd.h>

enum {
    TWINS = 30 /* the more addresses share a timeout, the sooner a silent one is left */
};

static _Atomic bool resolver_is_stuck;

/*
 * This program's resolver knows only loopback addresses. Every name has 127.0.0.1, which
 * "twins.test" repeats after 127.0.0.2. Client libraries find it too, ahead of the C library's.
 */
__attribute__((visibility("default"))) int getaddrinfo(const char *name, const char *service,
                                                       const struct addrinfo *req,
                                                       struct addrinfo **pai)
{
    __typeof__(getaddrinfo) *real;
    *(void **)&real = dlsym(RTLD_NEXT, "getaddrinfo");
    if (g_ascii_isdigit(*name))
        return real(name, service, req, pai);
    for (int waited_ms = 0; resolver_is_stuck && waited_ms < 10000; waited_ms++)
        g_usleep(1000);
    if (!g_str_equal(name, "twins.test"))
        return real("127.0.0.1", service, req, pai);
    int error = real("127.0.0.2", service, req, pai);
    for (int i = 0; i < TWINS && !error; i++) {
        while (*pai)
            pai = &(*pai)->ai_next;
        error = real("127.0.0.1", service, req, pai);
    }
    return error;
}

static char *url_of(const char *host, int port)
{
    const char *format = server_is("redis")   ? "redis://%s:%d"
                         : server_is("mysql") ? "mysql://root@%s:%d/kit"
                                              : "postgresql://kit@%s:%d/postgres";
    return g_strdup_printf(format, host, port);
}

static _Atomic int sigpipes;

static void count_sigpipe(int number G_GNUC_UNUSED)
{
    sigpipes++;
}

/* First, since a client library does its damage once, as it starts. */
TEST(every_disposition_stays_as_it_was)
{
    struct sigaction before[NSIG] = {0}, after = {0};
    signal(SIGPIPE, count_sigpipe);
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &before[number]);
    close_store(open_store(the_server()->target, "guest"));
    for (int number = 1; number < NSIG; number++)
        if (sigaction(number, NULL, &after) == 0)
            assert_true(after.sa_handler == before[number].sa_handler);
}

/* The value is large, so that the store is still writing when the connection ends. */
static void write_to_a_closed_connection(relay *wire, const char *url)
{
    static const char large[4 << 20];
    for (int i = 0; i < 3; i++) {
        void *store = open_store(url, "guest");
        assert_answer(set_text(store, "k", "prepared"), CACHE_OK);
        wire->mode = RELAY_CUT_REQUEST;
        assert_answer(set_bytes(store, "k", large, sizeof large), CACHE_ERROR);
        close_store(store);
    }
    relay_stop(wire);
}

TEST(a_closed_connection_raises_no_sigpipe)
{
    signal(SIGPIPE, count_sigpipe);
    relay *plain = relay_start(the_server()->socket);
    g_autofree char *plain_url = url_of("127.0.0.1", plain->port);
    write_to_a_closed_connection(plain, plain_url);
    if (!server_is("postgres")) {
        relay *secure = start_tls_relay();
        g_autofree char *secure_url = verifying_url("localhost", secure->port);
        write_to_a_closed_connection(secure, secure_url);
    }
    assert_int_equal(sigpipes, 0);
    raise(SIGPIPE);
    assert_int_equal(sigpipes, 1);
}

TEST(a_lookup_counts_against_the_timeout)
{
    relay *wire = relay_start(the_server()->socket);
    g_autofree char *url = url_of("slow.test", wire->port);
    void *store = open_store(url, "guest"), *never;
    wire->mode = RELAY_CUT_REPLY;
    assert_answer(set_text(store, "k", "lost"), CACHE_ERROR);

    resolver_is_stuck = true;
    latest_call.timeout_ms = 100;
    int64_t started_us = g_get_monotonic_time();
    assert_answer(try_open(url, "guest", &never), CACHE_ERROR);
    assert_contains(latest_call.error, "timed out");
    assert_answer(set_text(store, "k", "late"), CACHE_ERROR);
    assert_contains(latest_call.error, "timed out");
    assert_true(g_get_monotonic_time() - started_us < 9 * G_USEC_PER_SEC);

    resolver_is_stuck = false;
    latest_call.timeout_ms = PATIENT_MS;
    assert_answer(set_text(store, "k", "in time"), CACHE_OK);
    close_store(store);
    relay_stop(wire);
}

TEST(a_names_silent_address_is_passed_over)
{
    relay *wire = relay_start(the_server()->socket);
    /* A listener whose backlog is full answers no handshake. */
    int twin = listen_on("127.0.0.2", &wire->port), filler = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr address;
    socklen_t size = sizeof address;
    assert_int_equal(listen(twin, 0) || getsockname(twin, &address, &size), 0);
    assert_int_equal(connect(filler, &address, size), 0);

    g_autofree char *url = url_of("twins.test", wire->port);
    void *store;
    latest_call.timeout_ms = 10000;
    assert_answer(try_open(url, "guest", &store), CACHE_OK);
    close_store(store);
    close(filler);
    close(twin);
    relay_stop(wire);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(every_disposition_stays_as_it_was),
        SHELL_TEST(a_closed_connection_raises_no_sigpipe),
        SHELL_TEST(a_lookup_counts_against_the_timeout),
        SHELL_TEST(a_names_silent_address_is_passed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
