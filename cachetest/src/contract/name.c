#include "contract/name.h"

#include "base/text.h"

/* A key that spells a name is MARK, the name and then FILL. UTF-8 has none of these bytes. */
#define MARK "\xf8\xf9"
enum {
    MARK_SIZE = sizeof MARK - 1,
    FILL = 0xfc,
    AGAIN = 0xfd, /* the next byte says how many more times the last character comes */
    PLAIN_NAME_SIZE = 14,
    SHOWN_RUN = 8
};

/* The size of the character that the bytes start with, or 0 if they are not UTF-8. */
static size_t character_size(const uint8_t *bytes, size_t left)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (*bytes < 0x80)
        return 1;
    size_t size = *bytes >= 0xf0 ? 4 : *bytes >= 0xe0 ? 3 : 2;
    if (*bytes < 0xc0 || *bytes > 0xf4 || size > left)
        return 0;
    uint32_t code = *bytes & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= least[size] && code <= 0x10ffff && !is_surrogate ? size : 0;
}

/* In bytes, of the run of the character of this size that the bytes start with. */
static size_t run_size(const uint8_t *bytes, size_t size, size_t left)
{
    size_t run = size;
    while (run + size <= left && memcmp(bytes, bytes + run, size) == 0)
        run += size;
    return run;
}

bool ct_key_for_name(const ct_name *name, cache_key *key)
{
    uint8_t spelling[MARK_SIZE + CT_NAME_LIMIT] = MARK;
    uint8_t *next = spelling + MARK_SIZE;
    const uint8_t *end = (const uint8_t *)name->text + name->size;
    for (const uint8_t *at = (const uint8_t *)name->text; at < end;) {
        size_t size = character_size(at, (size_t)(end - at));
        if (!size)
            return false;
        size_t run = run_size(at, size, (size_t)(end - at));
        bool is_counted = run > size + 2;
        next = mempcpy(next, at, is_counted ? size : run);
        if (is_counted)
            next = mempcpy(next, (uint8_t[]){AGAIN, (uint8_t)(run / size - 1)}, 2);
        at += run;
    }
    if (!name->size || next > spelling + sizeof *key)
        return false;
    memset(key, FILL, sizeof *key);
    memcpy(key, spelling, (size_t)(next - spelling));
    return true;
}

static bool append(ct_name *name, const uint8_t *character, size_t size, size_t times)
{
    if (!size || name->size + size * times > CT_NAME_LIMIT)
        return false;
    for (; times > 0; times--, name->size += size)
        memcpy(name->text + name->size, character, size);
    return true;
}

/* Only the one key that ct_key_for_name gives spells a name, so no two keys share it. */
static bool read_spelling(const cache_key *key, ct_name *name)
{
    if (memcmp(key, MARK, MARK_SIZE) != 0)
        return false;
    const uint8_t *end = key->bytes + sizeof *key;
    for (const uint8_t *at = key->bytes + MARK_SIZE; at < end && *at != FILL;) {
        size_t size = character_size(at, (size_t)(end - at));
        bool is_counted = at + size + 1 < end && at[size] == AGAIN;
        if (!append(name, at, size, is_counted ? at[size + 1] + 1U : 1))
            return false;
        at += size + (is_counted ? 2 : 0);
    }
    cache_key again;
    return ct_key_for_name(name, &again) && ct_same_key(key, &again);
}

bool ct_key_spells_name(const cache_key *key)
{
    return read_spelling(key, &(ct_name){0});
}

ct_name ct_name_of(const cache_key *key)
{
    ct_name name = {0};
    if (read_spelling(key, &name))
        return name;
    /* Keys that are alike get names that are not, so only the cases on names can confuse two. */
    uint64_t hash = ct_hash(key, sizeof *key);
    for (name.size = 0; name.size < PLAIN_NAME_SIZE; hash /= 26)
        name.text[name.size++] = (char)('a' + hash % 26);
    return name;
}

static void append_part(char *text, size_t capacity, size_t times, const void *bytes, size_t size)
{
    char quoted[4 * CT_NAME_LIMIT + 8];
    if (!size)
        return;
    ct_quote(quoted, sizeof quoted, bytes, size);
    ct_append(text, capacity, "%s", *text ? " + " : "");
    if (times > 1)
        ct_append(text, capacity, "%zu x ", times);
    ct_append(text, capacity, "%s", quoted);
}

void ct_name_text(char *text, size_t capacity, const ct_name *name)
{
    const uint8_t *bytes = (const uint8_t *)name->text;
    size_t shown = 0;
    text[0] = '\0';
    for (size_t at = 0, run; at < name->size; at += run) {
        size_t size = character_size(bytes + at, name->size - at);
        if (!size)
            break;
        run = run_size(bytes + at, size, name->size - at);
        if (run >= SHOWN_RUN * size) {
            append_part(text, capacity, 1, bytes + shown, at - shown);
            append_part(text, capacity, run / size, bytes + at, size);
            shown = at + run;
        }
    }
    append_part(text, capacity, 1, bytes + shown, name->size - shown);
}
