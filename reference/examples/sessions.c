/*
 * Login sessions, kept with get, set and delete alone. The store must be shared and durable and
 * must not evict: a row that is cleared or dropped logs its user out.
 */
#include <cachetest/json.h>
#include <cachetest/stores.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    DAY = 24 * 3600000,
    TOKEN_SIZE = 33
};

static cache_request request;

static void require(bool ok)
{
    if (ok)
        return;
    fprintf(stderr, "error: %s\n", request.error);
    exit(1);
}

/* Sessions get a space of their own, so that clearing the cache logs nobody out. */
static cache_client *open_sessions(const char *file)
{
    cache_options options = {.driver = &cache_sqlite_driver,
                             .config = {.target = file, .space = "sessions"}};
    cache_client *sessions = cache_open(&request, &options);
    require(sessions);
    return sessions;
}

/* The store sees only the token's hash, so a copy of the file lets nobody in. */
static void log_in(cache_client *sessions, const char *user, char token[TOKEN_SIZE])
{
    uint64_t secret[2];
    if (getentropy(secret, sizeof secret) != 0)
        abort();
    snprintf(token, TOKEN_SIZE, "%016" PRIx64 "%016" PRIx64, secret[0], secret[1]);
    json_t *session = json_pack("{s:s}", "user", user);
    require(cache_set(sessions, &request, token, DAY, &cache_json_object, &session) == CACHE_OK);
    json_decref(session);
}

/* A store that fails is an error, not a visitor who is logged out. */
static void greet(cache_client *sessions, const char *token)
{
    json_t *session = NULL;
    require(cache_get(sessions, &request, token, &cache_json_object, &session) != CACHE_ERROR);
    const char *user = json_string_value(json_object_get(session, "user"));
    printf("hello, %s\n", user ? user : "stranger");
    json_decref(session);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: %s DATABASE\n", argv[0]);
        return 2;
    }
    char token[TOKEN_SIZE];
    cache_client *sessions = open_sessions(argv[1]);
    log_in(sessions, "admin", token);
    cache_close(sessions);

    sessions = open_sessions(argv[1]); /* as after a restart */
    greet(sessions, token);
    require(cache_delete(sessions, &request, token) == CACHE_OK);
    greet(sessions, token);
    cache_close(sessions);
    return 0;
}
