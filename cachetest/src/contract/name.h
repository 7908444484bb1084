/*
 * The names that a store with text keys is given. A name follows from its key alone, so programs,
 * histories and the checker know only keys.
 */
#ifndef CT_NAME_H
#define CT_NAME_H

#include "contract/value.h"

enum {
    CT_TEXT_KEYS = 1 << 30, /* among a store's flags; only the protocol has this claim */
    CT_NAME_LIMIT = 200
};

/* UTF-8, which may hold a zero byte. */
typedef struct ct_name {
    size_t size;
    char text[CT_NAME_LIMIT];
} ct_name;

/* A few lower-case letters, which no store trips over, unless the key spells a name. */
ct_name ct_name_of(const cache_key *key);
bool ct_key_spells_name(const cache_key *key);

/* Fails unless the name is UTF-8, and fits in 30 bytes once runs of a character are counted. */
bool ct_key_for_name(const ct_name *name, cache_key *key);

/* Quoted, with long runs counted: 199 x "a" + "b". */
void ct_name_text(char *text, size_t capacity, const ct_name *name);

#endif
