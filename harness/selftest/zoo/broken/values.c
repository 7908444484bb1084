/* Values: taken for text or for numbers, clipped, confused with framing, or not copied. */
#include "bases/memory.h"

#include <ctype.h>

#define FAULT(name, ...) BROKEN("value/" name, "value", "sequence", __VA_ARGS__)

static cache_value up_to(cache_value value, const void *marker, size_t size)
{
    const uint8_t *end = memmem(value.data, value.size, marker, size);
    return end ? clip(value, (size_t)(end - value.data)) : value;
}

static cache_value skip(cache_value value, size_t count)
{
    return (cache_value){value.data + count, value.size - count};
}

static bool starts_with(cache_value value, const char *text)
{
    return value.size >= strlen(text) && memcmp(value.data, text, strlen(text)) == 0;
}

static cache_value as_a_string(cache_value value)
{
    return up_to(value, "", 1);
}
FAULT("ends-at-a-zero-byte", .value = as_a_string);

static cache_value as_a_line(cache_value value)
{
    return up_to(value, "\r\n", 2);
}
FAULT("ends-at-crlf", .value = as_a_line);

static cache_value as_a_memcached_reply(cache_value value)
{
    return up_to(value, "\r\nEND\r\n", 7);
}
FAULT("ends-at-a-framing-word", .value = as_a_memcached_reply);

static cache_value trimmed(cache_value value)
{
    while (value.size && isspace(value.data[value.size - 1]))
        value.size--;
    return value;
}
FAULT("trailing-space-trimmed", .value = trimmed);

static cache_value unpadded(cache_value value)
{
    while (value.size && !value.data[value.size - 1])
        value.size--;
    return value;
}
FAULT("trailing-zeros-trimmed", .value = unpadded);

static cache_value without_a_bom(cache_value value)
{
    return starts_with(value, "\xef\xbb\xbf") ? skip(value, 3) : value;
}
FAULT("byte-order-mark-dropped", .value = without_a_bom);

static cache_value as_a_number(cache_value value)
{
    for (size_t i = 0; i < value.size; i++)
        if (!isdigit(value.data[i]))
            return value;
    while (value.size > 1 && value.data[0] == '0')
        value = skip(value, 1);
    return value;
}
FAULT("stored-as-a-number", .value = as_a_number);

static cache_value in_a_varchar(cache_value value)
{
    return clip(value, 255);
}
FAULT("clipped-at-255", .value = in_a_varchar);

static cache_value in_a_blob_column(cache_value value)
{
    return clip(value, 65535);
}
FAULT("clipped-at-65535", .value = in_a_blob_column);

static cache_value beside_a_header(cache_value value)
{
    return value.size <= MIB ? clip(value, MIB - 8) : value;
}
FAULT("header-eats-into-the-limit", .value = beside_a_header);

static cache_value with_a_16_bit_size(cache_value value)
{
    return clip(value, (uint16_t)value.size);
}
FAULT("size-in-16-bits", .value = with_a_16_bit_size);

/* The last chunk's size is taken as size % 4096. */
static cache_value in_chunks(cache_value value)
{
    return value.size && value.size % 4096 == 0 ? clip(value, value.size - 4096) : value;
}
FAULT("whole-last-chunk-lost", .value = in_chunks);

static SET(save_as_ascii)
{
    row *saved = table_put(rows_of(store), key, value, expires);
    for (size_t i = 0; i < value.size; i++)
        saved->bytes[i] = saved->bytes[i] < 0x80 ? saved->bytes[i] : '?';
    return CACHE_OK;
}
FAULT("stored-as-text", .save = save_as_ascii);

static SET(save_unescaping)
{
    row *saved = table_put(rows_of(store), key, value, expires);
    saved->value.size = 0;
    for (size_t i = 0; i < value.size; i++) {
        i += starts_with(skip(value, i), "\\\\");
        saved->bytes[saved->value.size++] = value.data[i];
    }
    return CACHE_OK;
}
FAULT("backslashes-unescaped", .save = save_unescaping);

/* Short values go in a 24-byte field, whose terminator lands on the last byte of a full one. */
static SET(save_inline)
{
    row *saved = table_put(rows_of(store), key, value, expires);
    if (value.size == 24)
        saved->bytes[23] = 0;
    return CACHE_OK;
}
FAULT("off-by-one-at-the-inline-size", .save = save_inline);

static LOAD(load_unless_empty)
{
    return memory_load(store, call, key, found) == CACHE_OK && found->value.size ? CACHE_OK
                                                                                 : CACHE_NO;
}
FAULT("empty-is-absent", .load = load_unless_empty);

static ADD(add_over_an_empty_value)
{
    LOCKED(WRITING);
    const row *live = find_live(store, key, now);
    return live && live->value.size ? CACHE_NO : keep(store, call, key, value, expires);
}
BROKEN("value/empty-is-absent-to-add", "value,add", "sequence", .add = add_over_an_empty_value);

static SET(save_coalescing)
{
    row *old = find(store, key);
    if (!old || value.size)
        return memory_save(store, call, key, value, expires);
    old->expires = expires;
    return CACHE_OK;
}
BROKEN("value/empty-leaves-the-old", "value,set", "sequence", .save = save_coalescing);

static LOAD(load_unless_null)
{
    cache_result result = memory_load(store, call, key, found);
    bool null = result == CACHE_OK && found->value.size == 4 && starts_with(found->value, "null");
    return null ? CACHE_NO : result;
}
FAULT("null-is-absent", .load = load_unless_null);

static LOAD(load_sniffing_gzip)
{
    cache_result result = memory_load(store, call, key, found);
    if (result == CACHE_OK && starts_with(found->value, "\x1f\x8b"))
        return fail(call, "inflate: invalid stream");
    return result;
}
BROKEN("value/taken-for-compressed", "value,honest", "sequence", .load = load_sniffing_gzip);

static SET(save_over_the_old)
{
    row *old = find(store, key);
    if (!old || old->value.size < value.size)
        return memory_save(store, call, key, value, expires);
    memcpy(old->bytes, value.data, value.size);
    old->expires = expires;
    return CACHE_OK;
}
BROKEN("value/old-tail-left", "value,set", "sequence", .save = save_over_the_old);

static SET(save_the_pointer)
{
    table_put(rows_of(store), key, clip(value, 0), expires)->value = value;
    return CACHE_OK;
}
FAULT("buffer-kept", .save = save_the_pointer);

static SET(save_the_pointer_if_large)
{
    return (value.size > 4096 ? save_the_pointer : memory_save)(store, call, key, value, expires);
}
FAULT("large-buffer-kept", .save = save_the_pointer_if_large);

static ADD(add_the_pointer)
{
    LOCKED(WRITING);
    return find_live(store, key, now) ? CACHE_NO
                                      : save_the_pointer(store, call, key, value, expires);
}
FAULT("buffer-kept-by-add", .add = add_the_pointer);

/* Locks have a column of their own, made for short owners. */
static ADD(add_an_owner)
{
    return plain_add(store, call, key, clip(value, 191), expires, now);
}
BROKEN("value/clipped-by-add", "value,add", "sequence", .add = add_an_owner);
