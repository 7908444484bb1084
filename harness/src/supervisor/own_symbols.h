#ifndef CT_WORKER_OWN_SYMBOLS_H
#define CT_WORKER_OWN_SYMBOLS_H

/* As dlopen, but what the library and its dependencies define wins over the kit's libraries. */
void *open_with_own_symbols(const char *path);

#endif
