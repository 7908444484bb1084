/* Running a caller's codec. */
#ifndef CACHE_CODEC_H
#define CACHE_CODEC_H

#include "buffer.h"

#include <cachetest/cache.h>

/* Appends the value's bytes. */
cache_result cache_encode(cache_request *request, const cache_codec *codec, const void *value,
                          cache_buffer *bytes);

/* Decodes what follows a header. CACHE_NO if that is not of the codec's type. */
cache_result cache_decode(cache_request *request, const cache_codec *codec,
                          const cache_buffer *bytes, size_t header_size, void *value);

void cache_discard(const cache_codec *codec, void *value);

#endif
