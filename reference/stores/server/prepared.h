/* The statements or scripts that a link has given its server, however many. */
#ifndef CACHE_SERVER_PREPARED_H
#define CACHE_SERVER_PREPARED_H

#include "attempt.h"

typedef struct cache_prepared {
    struct cache_prepared *next;
    const char *text; /* a literal, known by its address */
    int number;       /* no other in the list has it */

    /* Once the server has the text, the link fills in one of these. */
    char name[41]; /* as long as a SHA-1 in hex */
    void *statement;
} cache_prepared;

/* The text's entry, which is added if it is new. Without the memory, it fails the attempt. */
cache_prepared *cache_prepared_find(cache_prepared **list, cache_attempt *attempt,
                                    const char *text);

void cache_prepared_forget_all(cache_prepared **list);

#endif
