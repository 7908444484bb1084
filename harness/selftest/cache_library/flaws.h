/* Mistakes that a target can put into the library, to show that the kit would notice each. */
#ifndef FLAWS_H
#define FLAWS_H

#include <cachetest/store.h>

/* For the whole process. */
void choose_flaw(const cache_config *config);

#endif
