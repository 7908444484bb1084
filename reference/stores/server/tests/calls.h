/* Short ways to use the server's store, and to go behind its back. */
#ifndef CT_TESTS_CALLS_H
#define CT_TESTS_CALLS_H

#include "relay.h"
#include "server.h"
#include "shell.h"

#include <stdbool.h>

#define PATIENT_MS 60000
#define NOW INT64_C(4000000000000)
#define LATER (NOW + 60000)

/* Each thread's latest call. The caller may change its timeout, which starts as PATIENT_MS. */
extern _Thread_local cache_call latest_call;

bool server_is(const char *kind);

/* Feeds the server's own client, and returns what it printed, until the next shell command. */
const char *console(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Runs a query until it prints what is expected, and fails the test if it never does. */
void await_console(const char *query, const char *expected);

/* Runs `harness/servers VERB TARGET OPTIONS`. */
void tell_server(const char *verb, const char *options);

/* A relay to the server, on whose port it speaks TLS. Its certificate is for localhost. */
relay *start_tls_relay(void);
char *verifying_url(const char *host, int port);

cache_result try_open(const char *target, const char *space, void **store);
void *open_store(const char *target, const char *space);
void close_store(void *store);
cache_traits traits_of(void *store);

/* A key is its name, padded with zero bytes. Rows are written until LATER, and read at NOW. */
cache_key key_named(const char *name);
cache_result set_bytes(void *store, const char *key, const void *data, size_t size);
cache_result set_text(void *store, const char *key, const char *text);
cache_result add_text(void *store, const char *key, const char *text);
cache_result delete_if_text(void *store, const char *key, const char *text);
cache_result extend_text(void *store, const char *key, const char *text); /* for ever */
cache_result touch_key(void *store, const char *key, cache_time expires);
cache_result increment(void *store, const char *key, int64_t by, int64_t *total);
cache_result clear(void *store);
cache_result get_text(void *store, const char *key, GString *value);

#define assert_answer(result, expected)                                     \
    do {                                                                    \
        cache_result answer = (result);                                     \
        if (answer != (expected))                                           \
            fail_msg("%s gave %d: %s", #result, answer, latest_call.error); \
    } while (0)

void assert_holds(void *store, const char *key, const char *text);
void assert_counts(void *store, const char *key, int64_t by, int64_t expected);

/* Has the store make every connection that it may, each through the relay. */
#define POOL_SIZE 8
void fill_pool(void *store, relay *wire);

#endif
