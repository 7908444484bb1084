/* The server that `harness/servers with KIND` started for this program. */
#ifndef CT_TESTS_SERVER_H
#define CT_TESTS_SERVER_H

#include <cachetest/stores.h>

typedef struct test_server {
    const char *kind;
    const cache_driver *driver;
    const char *target;
    const char *folder;
    const char *socket;
    const char *loopback_url; /* a format that takes a port */
    const char *console;      /* a shell command that runs what it reads */
} test_server;

/* Ends the program if there is none. */
const test_server *the_server(void);

#endif
