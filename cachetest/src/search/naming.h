/* Names drawn at random, for the suite and the fuzzer. */
#ifndef CT_NAMING_H
#define CT_NAMING_H

#include "contract/name.h"

/*
 * A key whose name is one small edit away from this key's, or from "a" if this one spells none.
 * The number chooses the edit. No name could lead out of a folder that a store takes it to be in.
 */
cache_key ct_key_with_like_name(const cache_key *key, uint32_t number);

#endif
