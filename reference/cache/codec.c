#include "codec.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

void cache_discard(const cache_codec *codec, void *value)
{
    if (codec->release)
        codec->release(codec->user, value);
}

cache_result cache_encode(cache_request *request, const cache_codec *codec, const void *value,
                          cache_buffer *bytes)
{
    errno = 0;
    bool encoded =
        cache_accepts(codec, value) && codec->encode(codec->user, value, cache_buffer_sink(bytes));
    if (bytes->out_of_memory || (!encoded && errno == ENOMEM))
        return cache_out_of_memory(request);
    return encoded
               ? CACHE_OK
               : cache_fail(request, CACHE_CAUSE_INVALID, "the value does not encode as its type");
}

static bool encode_raw(void *user, const void *value, cache_sink sink)
{
    (void)user;
    const cache_bytes *bytes = value;
    if (!bytes->data && bytes->size)
        return false;
    sink.take(sink.user, bytes->data, bytes->size);
    return true;
}

static cache_result decode_raw(void *user, cache_value bytes, void *value)
{
    (void)user;
    char *copy = malloc(bytes.size + 1);
    if (!copy)
        return CACHE_ERROR;
    memcpy(copy, bytes.data, bytes.size);
    copy[bytes.size] = '\0';
    *(cache_bytes *)value = (cache_bytes){copy, bytes.size};
    return CACHE_OK;
}

static void release_raw(void *user, void *value)
{
    (void)user;
    cache_bytes *bytes = value;
    free(bytes->data);
    *bytes = (cache_bytes){0};
}

const cache_codec cache_raw = {.encode = encode_raw, .decode = decode_raw, .release = release_raw};
