/* Names: folded, trimmed, cut, or read as a path, a number or a pattern. */
#include "bases/journal.h"
#include "bases/memory.h"
#include "contract/name.h"

#include <ctype.h>
#include <fnmatch.h>

/* No plug-in is given names, but each follows from its key, as it does for a bridge. */
#define FAULT(name, ...) \
    BROKEN("name/" name, "name", "sequence", .traits.flags = CT_TEXT_KEYS, __VA_ARGS__)

typedef struct text {
    char bytes[4 * CT_NAME_LIMIT];
} text;

/* A zero byte is written as one that no name has. */
static text text_of(const cache_key *key)
{
    ct_name name = ct_name_of(key);
    text spelt = {0};
    for (size_t i = 0; i < name.size; i++)
        spelt.bytes[i] = (char)(name.text[i] ? name.text[i] : '\xff');
    return spelt;
}

static cache_key key_of(const char *name)
{
    return ct_hashed_key(hash_bytes(name, strlen(name)));
}

/* Keeps each row under what the function makes of its name. */
#define MANGLES(id, mangle)                         \
    static void JOIN(mangle, _key)(cache_key * key) \
    {                                               \
        text name = text_of(key);                   \
        mangle(name.bytes);                         \
        *key = key_of(name.bytes);                  \
    }                                               \
    FAULT(id, .key = JOIN(mangle, _key))

static void replace(char *name, const char *old, const char *new)
{
    for (char *at = name; (at = strstr(at, old)); at += strlen(new)) {
        memmove(at + strlen(new), at + strlen(old), strlen(at + strlen(old)) + 1);
        memcpy(at, new, strlen(new)); /* NOLINT(bugprone-not-null-terminated-result) */
    }
}

static void trim(char *name, char end)
{
    for (size_t size = strlen(name); size > 0 && name[size - 1] == end;)
        name[--size] = '\0';
}

static void fold_case(char *name)
{
    for (; *name; name++)
        *name = (char)tolower((unsigned char)*name);
}
MANGLES("case-folded", fold_case);

static void compose_accents(char *name)
{
    replace(name, "e\u0301", "\u00e9");
}
MANGLES("accents-composed", compose_accents);

static void pad_with_spaces(char *name)
{
    trim(name, ' ');
}
MANGLES("trailing-spaces-ignored", pad_with_spaces);

static void drop_last_dots(char *name)
{
    trim(name, '.');
}
MANGLES("trailing-dots-dropped", drop_last_dots);

/* As a column of three bytes to a character does. */
static void end_at_an_emoji(char *name)
{
    name[strcspn(name, "\xf0\xf1\xf2\xf3\xf4")] = '\0';
}
MANGLES("ends-at-an-astral-character", end_at_an_emoji);

static void clean_the_path(char *name)
{
    replace(name, "//", "/");
}
MANGLES("cleaned-as-a-path", clean_the_path);

static void make_safe(char *name)
{
    replace(name, ":", "_");
}
MANGLES("colon-becomes-underscore", make_safe);

static void escape_slashes(char *name)
{
    replace(name, "/", "%2F");
}
MANGLES("percent-not-escaped", escape_slashes);

static void read_as_a_number(char *name)
{
    char *end;
    double number = strtod(name, &end);
    if (end > name && !*end)
        sprintf(name, "%.17g", number);
}
MANGLES("read-as-a-number", read_as_a_number);

static void fit_an_index(char *name)
{
    name[191] = '\0';
}
MANGLES("cut-to-191-bytes", fit_an_index);

static void escape_and_fit_a_file_name(char *name)
{
    replace(name, " ", "%20");
    name[255] = '\0';
}
MANGLES("cut-after-escaping", escape_and_fit_a_file_name);

static bool is_named(const cache_key *key, const char *name)
{
    return strcmp(text_of(key).bytes, name) == 0;
}

static LOAD(load_from_the_prototype)
{
    cache_result result = memory_load(store, call, key, found);
    if (result == CACHE_OK || !is_named(key, "constructor"))
        return result;
    *found = (record){{(const uint8_t *)"function", 8}, INT64_MAX};
    return CACHE_OK;
}
FAULT("inherited-property", .load = load_from_the_prototype);

static SET(save_by_way_of_a_draft)
{
    text draft = text_of(key);
    strcat(draft.bytes, ".tmp"); /* NOLINT(clang-analyzer-security.insecureAPI.strcpy) */
    REMOVE_WHERE(rows_of(store), is_named(&each->key, draft.bytes));
    return memory_save(store, call, key, value, expires);
}
FAULT("draft-is-another-row", .save = save_by_way_of_a_draft);

static SET(save_the_expiry_under_a_folded_name)
{
    for (row *each = NULL; (each = table_next(rows_of(store), each));) {
        if (strcasecmp(text_of(&each->key).bytes, text_of(key).bytes) == 0)
            each->expires = expires;
    }
    return memory_save(store, call, key, value, expires);
}
FAULT("expiries-case-folded", .save = save_the_expiry_under_a_folded_name);

static bool matches(const cache_key *pattern, const cache_key *key)
{
    return same_key(pattern, key) || fnmatch(text_of(pattern).bytes, text_of(key).bytes, 0) == 0;
}

static DELETE(erase_all_that_match)
{
    REMOVE_WHERE(rows_of(store), matches(key, &each->key));
    return CACHE_OK;
}
FAULT("delete-takes-a-glob", .erase = erase_all_that_match);

static LOAD(load_any_that_matches)
{
    for (const row *each = NULL; !find(store, key) && (each = table_next(rows_of(store), each));) {
        if (matches(key, &each->key))
            key = &each->key;
    }
    return memory_load(store, call, key, found);
}
FAULT("get-takes-a-glob", .load = load_any_that_matches);

static AROUND(fold_case_when_counting)
{
    if (r->method == DO_INCREMENT)
        fold_case_key(&r->key);
    return proceed(r);
}
FAULT("counters-case-folded", .offers = OFFERS(DO_INCREMENT), .around = fold_case_when_counting);

/* Its file has a line for each row, so a name with a line break is read back as another. */
static START(lose_names_with_line_breaks)
{
    REMOVE_WHERE(rows_of(store), strchr(text_of(&each->key).bytes, '\n'));
    return CACHE_OK;
}
BROKEN("name/line-break-in-the-file", "name", "sequence", .base = &journal_store,
       .traits.flags = CT_TEXT_KEYS | CACHE_DURABLE, .start = lose_names_with_line_breaks);

/* Every space's rows are in one table, as on a server, under the space's name and their own. */
static table everything;
static pthread_mutex_t everything_lock = PTHREAD_MUTEX_INITIALIZER;

static AROUND(join_space_and_name)
{
    char whole[sizeof(text) + 64];
    snprintf(whole, sizeof whole, "%s%s", strrchr(handle_of(r->store)->dir, '/'),
             text_of(&r->key).bytes);
    r->key = key_of(whole);
    pthread_mutex_lock(&everything_lock);
    *rows_of(r->store) = everything;
    cache_result result = proceed(r);
    everything = *rows_of(r->store);
    *rows_of(r->store) = (table){0};
    pthread_mutex_unlock(&everything_lock);
    return result;
}
FAULT("joined-to-the-space", .around = join_space_and_name, .lacks = LACKS(DO_PRUNE));

static AROUND(refuse_awkward_names)
{
    text name = text_of(&r->key);
    bool is_plain = strlen(name.bytes) <= 64 &&
                    !name.bytes[strspn(name.bytes, "abcdefghijklmnopqrstuvwxyz0123456789_.")];
    return is_plain ? proceed(r) : fail(r->call, "the name is not allowed");
}
LAWFUL("refuses-awkward-names", .traits.flags = CT_TEXT_KEYS, .around = refuse_awkward_names);
