/* Loads a plug-in into this process, for good. */
#ifndef CT_WORKER_LOAD_H
#define CT_WORKER_LOAD_H

#include <cachetest/store.h>

/* Returns a driver that the kit can use, or NULL and why not. */
const cache_driver *load_plugin(const char *path, char *problem, size_t capacity);

#endif
