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
    bool wants_tls; /* by one of those three, or by the scheme rediss */
    char text[];    /* holds the strings */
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

/* Whether a word is one of those that follow it. */
#define CACHE_IS_AMONG(word, ...) cache_is_among(word, (const char *const[]){__VA_ARGS__, NULL})
bool cache_is_among(const char *word, const char *const *list);

/* Copies a target without the white space around it. NULL if out of memory. */
char *cache_target_trim(const char *text);

#endif
