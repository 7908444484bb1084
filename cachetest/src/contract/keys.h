/* Numbers keys in order of first use. */
#ifndef CT_KEYS_H
#define CT_KEYS_H

#include "contract/value.h"

/* All zeros is an empty table. */
typedef struct ct_keys {
    cache_key *at;
    size_t count;
    size_t capacity;
    struct ct_key_slot *slots; /* twice as many */
} ct_keys;

/* From 0. A new key gets the next. */
size_t ct_key_number(ct_keys *keys, const cache_key *key);

/* Straight after the call that numbered it. */
void ct_keys_forget_last(ct_keys *keys);
void ct_keys_free(ct_keys *keys);

#endif
