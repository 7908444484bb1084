#include <cachetest/json.h>

#include <errno.h>

static int pass_on(const char *text, size_t size, void *sink)
{
    const cache_sink *to = sink;
    to->take(to->user, text, size);
    return 0;
}

static bool encode(void *user, const void *value, cache_sink sink)
{
    (void)user;
    const json_t *json = *(json_t *const *)value;
    return json_dump_callback(json, pass_on, &sink, JSON_COMPACT | JSON_ENCODE_ANY) == 0;
}

static cache_result decode(void *user, cache_value bytes, void *value)
{
    (void)user;
    /* Jansson reports most failed allocations as bad syntax, so errno tells the two apart. */
    errno = 0;
    json_t *json =
        json_loadb((const char *)bytes.data, bytes.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    if (!json)
        return errno == ENOMEM ? CACHE_ERROR : CACHE_NO;
    *(json_t **)value = json;
    return CACHE_OK;
}

static void release(void *user, void *value)
{
    (void)user;
    json_t **json = value;
    json_decref(*json);
    *json = NULL;
}

#define JSON_CODEC(type)                                 \
    static bool is_##type(void *user, const void *value) \
    {                                                    \
        (void)user;                                      \
        return json_is_##type(*(json_t *const *)value);  \
    }                                                    \
    const cache_codec cache_json_##type = {encode, decode, release, is_##type, NULL}

const cache_codec cache_json_any = {encode, decode, release, NULL, NULL};
JSON_CODEC(object);
JSON_CODEC(array);
JSON_CODEC(string);
JSON_CODEC(integer);
JSON_CODEC(number);
JSON_CODEC(boolean);
