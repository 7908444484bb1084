#include "calls.h"

#include <unistd.h>

_Thread_local cache_call latest_call = {.timeout_ms = PATIENT_MS};

static cache_call *new_call(void)
{
    latest_call.error[0] = '\0';
    return &latest_call;
}

bool server_is(const char *kind)
{
    return g_str_equal(the_server()->kind, kind);
}

const char *console(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *input = g_strdup_vprintf(format, args);
    va_end(args);
    write_file("console-input", input);
    return expect_exit(0, "%s < console-input", the_server()->console)->out;
}

void await_console(const char *query, const char *expected)
{
    int64_t deadline = g_get_monotonic_time() + 20 * G_USEC_PER_SEC;
    while (!g_str_equal(console("%s", query), expected))
        if (g_get_monotonic_time() > deadline)
            fail_msg("%s still gives %s", query, console("%s", query));
}

void tell_server(const char *verb, const char *options)
{
    expect_exit(0, "\"$SOURCE/harness/servers\" %s \"$CACHETEST_TARGET\" %s", verb, options);
}

relay *start_tls_relay(void)
{
    if (!server_is("redis"))
        return relay_start(the_server()->socket);
    static int tls_port;
    /* Another program may take a free port before Redis does. */
    for (int tries = 0; !tls_port && tries < 5; tries++) {
        int port = 0;
        close(listen_on("127.0.0.1", &port));
        if (g_str_equal(console("CONFIG SET tls-port %d", port), "OK\n"))
            tls_port = port;
    }
    assert_int_not_equal(tls_port, 0);
    return relay_start_to_port(tls_port);
}

char *verifying_url(const char *host, int port)
{
    return g_strdup_printf(server_is("redis") ? "rediss://%s:%d?ssl_ca=%s/cert.pem"
                                              : "mysql://root@%s:%d/kit?ssl_ca=%s/cert.pem",
                           host, port, the_server()->folder);
}

cache_result try_open(const char *target, const char *space, void **store)
{
    return the_server()->driver->open(new_call(), &(cache_config){target, space, ".", NULL}, store);
}

void *open_store(const char *target, const char *space)
{
    void *store = NULL;
    latest_call.timeout_ms = PATIENT_MS;
    assert_answer(try_open(target, space, &store), CACHE_OK);
    return store;
}

void close_store(void *store)
{
    the_server()->driver->close(store);
}

cache_traits traits_of(void *store)
{
    cache_traits traits = {0};
    the_server()->driver->describe(store, &traits);
    return traits;
}

cache_key key_named(const char *name)
{
    cache_key key = {{0}};
    g_strlcpy((char *)key.bytes, name, sizeof key.bytes);
    return key;
}

static cache_value value_of(const char *text)
{
    return (cache_value){(const uint8_t *)text, strlen(text)};
}

cache_result set_bytes(void *store, const char *key, const void *data, size_t size)
{
    cache_key padded = key_named(key);
    return the_server()->driver->set(store, new_call(), &padded, (cache_value){data, size}, LATER);
}

cache_result set_text(void *store, const char *key, const char *text)
{
    return set_bytes(store, key, text, strlen(text));
}

cache_result add_text(void *store, const char *key, const char *text)
{
    cache_key padded = key_named(key);
    return the_server()->driver->add(store, new_call(), &padded, value_of(text), LATER, NOW);
}

cache_result delete_if_text(void *store, const char *key, const char *text)
{
    cache_key padded = key_named(key);
    return the_server()->driver->delete_if(store, new_call(), &padded, value_of(text));
}

cache_result extend_text(void *store, const char *key, const char *text)
{
    cache_key padded = key_named(key);
    return the_server()->driver->extend(store, new_call(), &padded, value_of(text), CACHE_NEVER,
                                        NOW);
}

cache_result touch_key(void *store, const char *key, cache_time expires)
{
    cache_key padded = key_named(key);
    return the_server()->driver->touch(store, new_call(), &padded, expires, NOW);
}

cache_result increment(void *store, const char *key, int64_t by, int64_t *total)
{
    cache_key padded = key_named(key);
    return the_server()->driver->increment(store, new_call(), &padded, by, LATER, NOW, total);
}

cache_result clear(void *store)
{
    return the_server()->driver->clear(store, new_call());
}

static void append(void *value, const void *data, size_t size)
{
    g_string_append_len(value, data, (gssize)size);
}

cache_result get_text(void *store, const char *key, GString *value)
{
    cache_key padded = key_named(key);
    g_string_truncate(value, 0);
    return the_server()->driver->get(store, new_call(), &padded, NOW, (cache_sink){append, value});
}

void assert_holds(void *store, const char *key, const char *text)
{
    g_autoptr(GString) value = g_string_new(NULL);
    assert_answer(get_text(store, key, value), CACHE_OK);
    assert_string_equal(value->str, text);
}

void assert_counts(void *store, const char *key, int64_t by, int64_t expected)
{
    int64_t total;
    assert_answer(increment(store, key, by, &total), CACHE_OK);
    assert_int_equal(total, expected);
}

static void *look(void *store)
{
    g_autoptr(GString) value = g_string_new(NULL);
    return GINT_TO_POINTER(get_text(store, "absent", value));
}

void fill_pool(void *store, relay *wire)
{
    GThread *threads[POOL_SIZE];
    wire->mode = RELAY_DEAF;
    for (int i = 0; i < POOL_SIZE; i++)
        threads[i] = g_thread_new("filler", look, store);
    while (wire->connections < POOL_SIZE)
        g_usleep(1000);
    wire->mode = RELAY_PASS;
    for (int i = 0; i < POOL_SIZE; i++)
        assert_int_equal(GPOINTER_TO_INT(g_thread_join(threads[i])), CACHE_NO);
}
