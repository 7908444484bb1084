#include "search/naming.h"

#include <ctype.h>

/* clang-format off */
static const char *const pieces[] = {
    "a", "b", "e", "A", "0", "1", " ", "\t", "\n", "\r\n", ".", "/", "\\", ":", "::", "-", "_", "+",
    "=", "%", "%20", "%2F", "*", "?", "#", "&", "@", "|", ",", ";", "'", "\"", "{", "}", "[", "]",
    "\u00e9", "\u00c9", "\u0301", "\u00a0", "\u200b", "\u00df", "ss", "\u4e2d", "\ufffd",
    "\U0001f511", "\U0001f512", ".tmp", ".lock", "lock:",
};
/* clang-format on */

static bool begins_a_character(const ct_name *name, size_t at)
{
    return at >= name->size || ((uint8_t)name->text[at] & 0xc0) != 0x80;
}

/* Returns false if the name would be too long. */
static bool splice(ct_name *name, size_t from, size_t to, const char *piece)
{
    size_t size = strlen(piece);
    if (name->size - (to - from) + size > CT_NAME_LIMIT)
        return false;
    memmove(name->text + from + size, name->text + to, name->size - to);
    memcpy(name->text + from, piece, size);
    name->size += size - (to - from);
    return true;
}

static bool edit(ct_name *name, ct_random *random)
{
    size_t from = ct_random_below(random, name->size + 1);
    while (!begins_a_character(name, from))
        from--;
    size_t to = CT_MIN(from + 1, name->size);
    while (!begins_a_character(name, to))
        to++;
    const char *piece = pieces[ct_random_below(random, CT_COUNT(pieces))];
    switch (ct_random_below(random, 4)) {
    case 0:
        return splice(name, from, to, piece);
    case 1:
        if (from == to || !isalpha((unsigned char)name->text[from]))
            return splice(name, from, to, "");
        name->text[from] ^= 'a' ^ 'A';
        return true;
    default:
        return splice(name, from, from, piece);
    }
}

static bool stays_in_its_folder(const ct_name *name)
{
    return name->text[0] != '/' && !memmem(name->text, name->size, "..", 2);
}

cache_key ct_key_with_like_name(const cache_key *key, uint32_t number)
{
    ct_name name = ct_key_spells_name(key) ? ct_name_of(key) : (ct_name){1, "a"};
    cache_key like;
    if (!edit(&name, &(ct_random){number}) || !stays_in_its_folder(&name) ||
        !ct_key_for_name(&name, &like))
        ct_key_for_name(&(ct_name){1, "a"}, &like);
    return like;
}
