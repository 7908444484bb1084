#include "dial.h"
#include "errand.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>

enum {
    FAIR_TURN_MS = 250,
    LONGEST_TURN_MS = 2000
};

/* Looking a name up */

typedef struct lookup {
    int error;
    struct addrinfo *found;
    char name[];
} lookup;

static void resolve(void *job)
{
    lookup *self = job;
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    self->error = getaddrinfo(self->name, NULL, &hints, &self->found);
}

static void free_lookup(void *job)
{
    lookup *self = job;
    if (self->error == 0 && self->found)
        freeaddrinfo(self->found);
    free(self);
}

/* getaddrinfo takes no timeout, and a silent resolver holds it for many seconds. */
static lookup *look_up(cache_attempt *attempt, const char *name)
{
    lookup *self = calloc(1, sizeof *self + strlen(name) + 1);
    if (!self) {
        cache_attempt_fail(attempt, CACHE_LOST, "out of memory");
        return NULL;
    }
    memcpy(self->name, name, strlen(name) + 1);
    if (!cache_errand_run(resolve, free_lookup, self, attempt->deadline)) {
        if (cache_steady_ms() < attempt->deadline)
            cache_attempt_fail(attempt, CACHE_LOST, "no memory or thread to look up %s", name);
        else
            cache_attempt_fail(attempt, CACHE_LATE,
                               "timed out: the name %s was not found within %" PRId64 " ms", name,
                               attempt->call->timeout_ms);
        return NULL;
    }
    if (self->error == 0)
        return self;
    cache_attempt_fail(attempt, CACHE_LOST, "cannot look up %s: %s", name,
                       gai_strerror(self->error));
    free_lookup(self);
    return NULL;
}

static bool is_numeric(const char *host)
{
    struct in6_addr address;
    return inet_pton(AF_INET, host, &address) == 1 || inet_pton(AF_INET6, host, &address) == 1;
}

/* Taking turns */

typedef struct dialing {
    cache_attempt *attempt;
    size_t count;
    cache_knock *knock;
    const void *context;
    int round;
    bool met_silence; /* in this round */
    cache_call refusal;
} dialing;

static int64_t clamp(int64_t value, int64_t least, int64_t most)
{
    return value < least ? least : value > most ? most : value;
}

/* A turn is a share of the caller's time, which doubles with each round. */
static cache_attempt begin_turn(const dialing *dial, size_t candidates, bool is_last)
{
    if (is_last && !dial->met_silence)
        return *dial->attempt;
    int64_t timeout_ms = dial->attempt->call->timeout_ms;
    int64_t share = timeout_ms ? timeout_ms / (int64_t)candidates : LONGEST_TURN_MS;
    /* An attempt in the background has more time than its caller, and need not be so hasty. */
    int64_t affordable = (dial->attempt->deadline - cache_steady_ms()) / (int64_t)candidates;
    share = clamp(share, clamp(affordable, 1, FAIR_TURN_MS), LONGEST_TURN_MS);
    return cache_attempt_within(dial->attempt, share << dial->round);
}

static void note_failure(dialing *dial, const cache_attempt *turn)
{
    dial->attempt->failure = turn->failure;
    dial->met_silence |= turn->failure == CACHE_LATE;
    if (turn->failure == CACHE_REFUSED)
        dial->refusal = *turn->call;
}

static bool has_time(const dialing *dial)
{
    return cache_steady_ms() < dial->attempt->deadline;
}

static void *try_address(dialing *dial, size_t index, const char *address, cache_attempt turn)
{
    void *connection = dial->knock(&turn, dial->context, index, address);
    if (!connection)
        note_failure(dial, &turn);
    return connection;
}

static void *try_addresses(dialing *dial, size_t index, const struct addrinfo *found)
{
    size_t candidates = dial->count;
    for (const struct addrinfo *extra = found->ai_next; extra; extra = extra->ai_next)
        candidates++;
    void *connection;
    do {
        char address[NI_MAXHOST] = "";
        getnameinfo(found->ai_addr, found->ai_addrlen, address, sizeof address, NULL, 0,
                    NI_NUMERICHOST);
        found = found->ai_next;
        bool is_last = !found && index + 1 == dial->count;
        connection = try_address(dial, index, address, begin_turn(dial, candidates, is_last));
    } while (!connection && found && has_time(dial));
    return connection;
}

static void *try_host(dialing *dial, size_t index, const char *host)
{
    cache_attempt turn = begin_turn(dial, dial->count, index + 1 == dial->count);
    if (!host || is_numeric(host))
        return try_address(dial, index, host, turn);
    lookup *addresses = look_up(&turn, host);
    if (!addresses) {
        note_failure(dial, &turn);
        return NULL;
    }
    void *connection = try_addresses(dial, index, addresses->found);
    free_lookup(addresses);
    return connection;
}

void *cache_dial(cache_attempt *attempt, const char *const *hosts, size_t count, cache_knock *knock,
                 const void *context)
{
    dialing dial = {attempt, count, knock, context};
    do { /* a host that seemed silent may only be slow */
        dial.met_silence = false;
        for (size_t i = 0; i < count && (i == 0 || has_time(&dial)); i++) {
            void *connection = try_host(&dial, i, hosts[i]);
            if (connection)
                return connection;
        }
        dial.round++;
    } while (dial.met_silence && has_time(&dial));

    /* What a server said tells more than another's absence. */
    if (dial.refusal.error[0])
        cache_attempt_fail(attempt, CACHE_REFUSED, "%s", dial.refusal.error);
    return NULL;
}
