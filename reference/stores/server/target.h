/*
 * Reads a target that is a URL, or key=value pairs between semicolons. A mistyped target can
 * put its password anywhere, so no message from here quotes any of it.
 */
#ifndef CACHE_SERVER_TARGET_H
#define CACHE_SERVER_TARGET_H

#include "attempt.h"

/* Settings that were not given are NULL. Exactly one of host and socket is given. */
typedef struct cache_target {
    const char *host, *port, *socket;
    const char *user, *password, *database;
    const char *ssl_ca, *ssl_cert, *ssl_key;
    char text[]; /* holds the strings */
} cache_target;

/*
 * schemes lists those that the store takes, as "one|another". One that ends in "unix" has a
 * socket for its path. Returns a block from malloc, or fails the attempt and returns NULL.
 */
cache_target *cache_target_parse(cache_attempt *attempt, const char *text, const char *schemes,
                                 const char *example);

/* The rest are checks for a store that has a parser of its own. */

/* Whether an @ in a URL leaves doubt about where the password ends. */
bool cache_url_is_ambiguous(const char *url);
#define CACHE_AMBIGUOUS_URL "write @ / ? and # in a user, password or option as %40 %2F %3F and %23"

/* Whether a setting holds the password too, as the host does in "host= password=secret". */
bool cache_setting_ran_on(const char *value);
#define CACHE_SETTING_RAN_ON "a setting runs on into the password"

/* Copies a target without the white space around it. NULL if out of memory. */
char *cache_target_trim(const char *text);

#endif
