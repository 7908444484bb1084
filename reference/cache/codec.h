/* Running a caller's codec. */
#ifndef CACHE_CODEC_H
#define CACHE_CODEC_H

#include "buffer.h"
#include "request.h"

/* Appends the value's bytes. */
cache_result cache_encode(cache_request *request, const cache_codec *codec, const void *value,
                          cache_buffer *bytes);

void cache_discard(const cache_codec *codec, void *value);

static inline bool cache_accepts(const cache_codec *codec, const void *value)
{
    return !codec->accepts || codec->accepts(codec->user, value);
}

/* Decodes what follows a header. CACHE_NO if that is not of the codec's type. */
static inline cache_result cache_decode(cache_request *request, const cache_codec *codec,
                                        const cache_buffer *bytes, size_t header_size, void *value)
{
    if (bytes->out_of_memory)
        return cache_out_of_memory(request);
    cache_result result = codec->decode(codec->user, cache_buffer_from(bytes, header_size), value);
    if (result == CACHE_ERROR)
        return cache_out_of_memory(request);
    if (result == CACHE_OK && !cache_accepts(codec, value)) {
        cache_discard(codec, value);
        return CACHE_NO;
    }
    return result;
}

#endif
