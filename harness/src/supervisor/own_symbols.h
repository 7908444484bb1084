#ifndef CT_WORKER_OWN_SYMBOLS_H
#define CT_WORKER_OWN_SYMBOLS_H

#include <stdint.h>

/* As dlopen, but what the library and its dependencies define wins over the kit's libraries. */
void *open_with_own_symbols(const char *path);

/* Makes every library's calls of the process-wide function go to another. The command's stay. */
void redirect_calls(const char *name, uintptr_t stand_in);

#endif
