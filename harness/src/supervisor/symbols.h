/* Names the frames of a place, from the debug information or the symbols of their files. */
#ifndef CT_WORKER_SYMBOLS_H
#define CT_WORKER_SYMBOLS_H

#include <glib.h>
#include <stdbool.h>

/*
 * Returns the few frames that are the store's own, as lines such as "store.c:57 in store_add".
 * with_callee puts first the library's function that they were in. A line that is named stays so.
 */
char *name_frames(const char *frames, bool with_callee);

#endif
