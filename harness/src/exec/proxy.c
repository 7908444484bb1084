/* Each method of the driver, as a request to the child. */
#include "exec/exec.h"

#include "contract/name.h"
#include "exec/points.h"

#include <jansson.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct handle {
    int64_t number;
    cache_traits traits;
} handle;

/* A driver's open and drop take no state, so there is one child to a process. */
static exec_channel *channel;
static exec_greeting greeting;
static cache_driver driver;
static void (*fail)(const char *message);
static atomic_int_fast64_t latest_handle;

static void put_number(GString *request, const char *name, int64_t number)
{
    g_string_append_printf(request, ",\"%s\":%" G_GINT64_FORMAT, name, number);
}

/* Takes the JSON over. */
static void put_json(GString *request, const char *name, json_t *json)
{
    char *written = json_dumps(json, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    g_string_append_printf(request, ",\"%s\":%s", name, written);
    free(written);
    json_decref(json);
}

static void put_text(GString *request, const char *name, const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    put_json(request, name, valid ? json_string(valid) : json_null());
}

static void put_expiry(GString *request, cache_time expires)
{
    if (expires != CACHE_NEVER)
        put_number(request, "expires", expires);
}

static void put_value(GString *request, cache_value value)
{
    g_autofree char *encoded = g_base64_encode(value.data, value.size);
    g_string_append(request, ",\"value\":\"");
    g_string_append(request, encoded);
    g_string_append_c(request, '"');
}

static GString *begin(const char *op, const handle *store, const cache_call *call)
{
    GString *request = g_string_sized_new(255);
    g_string_append_printf(request, "{\"op\":\"%s\"", op);
    if (store)
        put_number(request, "handle", store->number);
    put_number(request, "timeout_ms", call->timeout_ms);
    return request;
}

static GString *begin_on_key(const char *op, const handle *store, const cache_call *call,
                             const cache_key *key)
{
    static const char digits[] = "0123456789abcdef";
    GString *request = g_string_append(begin(op, store, call), ",\"key\":\"");
    for (size_t i = 0; i < CACHE_KEY_SIZE; i++) {
        g_string_append_c(request, digits[key->bytes[i] >> 4]);
        g_string_append_c(request, digits[key->bytes[i] & 15]);
    }
    g_string_append_c(request, '"');
    if (store->traits.flags & CT_TEXT_KEYS) {
        ct_name name = ct_name_of(key);
        put_json(request, "name", json_stringn(name.text, name.size));
    }
    return request;
}

static GString *begin_on_space(const char *op, const handle *store, const cache_call *call,
                               const cache_config *config)
{
    GString *request = begin(op, store, call);
    put_text(request, "space", config->space);
    put_text(request, "dir", config->dir);
    put_text(request, "target", config->target);
    return request;
}

static exec_reply exchange(GString *request, cache_call *call)
{
    exec_reply reply;
    exec_call_watched(channel, request, &reply);
    if (reply.result == CACHE_ERROR)
        g_strlcpy(call->error, reply.error, sizeof call->error);
    return reply;
}

static cache_result result_of(GString *request, cache_call *call)
{
    exec_reply reply = exchange(request, call);
    g_bytes_unref(reply.value);
    return reply.result;
}

static cache_result proxy_open(cache_call *call, const cache_config *config, void **store)
{
    handle opened = {.number = ++latest_handle};
    exec_reply reply = exchange(begin_on_space("open", &opened, call, config), call);
    g_bytes_unref(reply.value);
    opened.traits = reply.traits;
    if (reply.result == CACHE_OK)
        *store = g_memdup2(&opened, sizeof opened);
    return reply.result;
}

static void proxy_close(void *store)
{
    cache_call call = {0};
    result_of(begin("close", store, &call), &call);
    g_free(store);
}

static cache_result proxy_get(void *store, cache_call *call, const cache_key *key, cache_time now,
                              cache_sink sink)
{
    GString *request = begin_on_key("get", store, call, key);
    put_number(request, "now", now);
    exec_reply reply = exchange(request, call);
    g_autoptr(GBytes) value = reply.value;
    if (reply.result != CACHE_OK)
        return reply.result;
    if (!value)
        fail("the command answered get with \"ok\" and no \"value\"; a miss is \"no\"");
    sink.take(sink.user, g_bytes_get_data(value, NULL), g_bytes_get_size(value));
    return CACHE_OK;
}

static cache_result proxy_set(void *store, cache_call *call, const cache_key *key,
                              cache_value value, cache_time expires)
{
    GString *request = begin_on_key("set", store, call, key);
    put_value(request, value);
    put_expiry(request, expires);
    return result_of(request, call);
}

static cache_result proxy_add(void *store, cache_call *call, const cache_key *key,
                              cache_value value, cache_time expires, cache_time now)
{
    GString *request = begin_on_key("add", store, call, key);
    put_value(request, value);
    put_expiry(request, expires);
    put_number(request, "now", now);
    return result_of(request, call);
}

static cache_result proxy_delete(void *store, cache_call *call, const cache_key *key)
{
    return result_of(begin_on_key("delete", store, call, key), call);
}

static cache_result proxy_delete_if(void *store, cache_call *call, const cache_key *key,
                                    cache_value value)
{
    GString *request = begin_on_key("delete_if", store, call, key);
    put_value(request, value);
    return result_of(request, call);
}

static void proxy_describe(void *store, cache_traits *traits)
{
    *traits = ((const handle *)store)->traits;
}

static cache_result proxy_prune(void *store, cache_call *call, cache_time now)
{
    GString *request = begin("prune", store, call);
    put_number(request, "now", now);
    return result_of(request, call);
}

static cache_result proxy_drop(cache_call *call, const cache_config *config)
{
    return result_of(begin_on_space("drop", NULL, call, config), call);
}

static cache_result proxy_extend(void *store, cache_call *call, const cache_key *key,
                                 cache_value value, cache_time expires, cache_time now)
{
    GString *request = begin_on_key("extend", store, call, key);
    put_value(request, value);
    put_expiry(request, expires);
    put_number(request, "now", now);
    return result_of(request, call);
}

static cache_result proxy_touch(void *store, cache_call *call, const cache_key *key,
                                cache_time expires, cache_time now)
{
    GString *request = begin_on_key("touch", store, call, key);
    put_expiry(request, expires);
    put_number(request, "now", now);
    return result_of(request, call);
}

static cache_result proxy_increment(void *store, cache_call *call, const cache_key *key, int64_t by,
                                    cache_time expires, cache_time now, int64_t *total)
{
    GString *request = begin_on_key("increment", store, call, key);
    put_number(request, "by", by);
    put_expiry(request, expires);
    put_number(request, "now", now);
    exec_reply reply = exchange(request, call);
    g_bytes_unref(reply.value);
    if (reply.result == CACHE_OK && !reply.has_total)
        fail("the command answered increment with \"ok\" and no \"total\"");
    *total = reply.total;
    return reply.result;
}

static cache_result proxy_clear(void *store, cache_call *call)
{
    return result_of(begin("clear", store, call), call);
}

static bool is_asleep(void)
{
    return exec_channel_is_asleep(channel);
}

static int64_t cpu_us(void)
{
    return exec_channel_cpu_us(channel);
}

static int64_t count_tasks(void)
{
    if (!greeting.counts_tasks)
        return -1;
    cache_call call = {0};
    exec_reply reply = exchange(begin("tasks", NULL, &call), &call);
    exec_reply_clear(&reply);
    return reply.has_total ? reply.total : -1;
}

static void trap(uint32_t nth)
{
    exec_channel_trap(channel, nth);
}

static const char *await_trap(int64_t sleep_us)
{
    return exec_channel_await_trap(channel, sleep_us);
}

static void release(void)
{
    exec_channel_release(channel);
}

ct_runtime exec_runtime(void)
{
    const char *obstacle = greeting.pauses      ? NULL
                           : *greeting.obstacle ? greeting.obstacle
                                                : "its bridge cannot be paused";
    return (ct_runtime){obstacle, is_asleep, cpu_us, count_tasks, trap, await_trap, release};
}

const cache_driver *exec_driver(const char *command, uint64_t seed,
                                void (*fatal)(const char *message), char *error, size_t capacity)
{
    exec_stop();
    g_autofree char *problem = NULL;
    channel = exec_channel_open(command, seed, fatal, &greeting, &problem);
    if (!channel) {
        g_strlcpy(error, problem, capacity);
        return NULL;
    }
    fail = fatal;
    driver = (cache_driver){
        .abi = CACHE_STORE_ABI,
        .name = greeting.name,
        .open = proxy_open,
        .close = proxy_close,
        .get = greeting.methods & EXEC_GET ? proxy_get : NULL,
        .set = greeting.methods & EXEC_SET ? proxy_set : NULL,
        .add = greeting.methods & EXEC_ADD ? proxy_add : NULL,
        .delete_key = greeting.methods & EXEC_DELETE ? proxy_delete : NULL,
        .delete_if = greeting.methods & EXEC_DELETE_IF ? proxy_delete_if : NULL,
        .describe = proxy_describe,
        .prune = greeting.methods & EXEC_PRUNE ? proxy_prune : NULL,
        .drop = greeting.methods & EXEC_DROP ? proxy_drop : NULL,
        .extend = greeting.methods & EXEC_EXTEND ? proxy_extend : NULL,
        .touch = greeting.methods & EXEC_TOUCH ? proxy_touch : NULL,
        .increment = greeting.methods & EXEC_INCREMENT ? proxy_increment : NULL,
        .clear = greeting.methods & EXEC_CLEAR ? proxy_clear : NULL,
    };
    return &driver;
}

void exec_stop(void)
{
    g_clear_pointer(&channel, exec_channel_close);
}
