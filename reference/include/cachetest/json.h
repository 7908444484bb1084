/*
 * Codecs for Jansson values, kept as bare JSON. The variable is a json_t *, and the caller owns
 * one reference to a value that it is given. JSON of another type is a miss, or does not encode.
 *
 * For a narrower type, copy one of these and set its accepts.
 */
#ifndef CACHETEST_JSON_H
#define CACHETEST_JSON_H

#include <cachetest/cache.h>

#include <jansson.h>

#ifdef __cplusplus
extern "C" {
#endif

extern const cache_codec cache_json_any;
extern const cache_codec cache_json_object;
extern const cache_codec cache_json_array;
extern const cache_codec cache_json_string;
extern const cache_codec cache_json_integer;
extern const cache_codec cache_json_number; /* an integer or a real */
extern const cache_codec cache_json_boolean;

#ifdef __cplusplus
}
#endif

#endif
