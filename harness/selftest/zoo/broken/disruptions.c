/* Stores whose server fails. Each keeps every promise until it is disrupted. */
#include "bases/disrupted.h"

#define DISRUPTED(name, ...) \
    BROKEN("outage/" name, "survive", "disruption", ON_A_SERVER, __VA_ARGS__)

static void key_of_this_life(cache_key *key)
{
    key->bytes[0] ^= (uint8_t)outages();
}
DISRUPTED("restart-forgets", .key = key_of_this_life, .around = fail_while_disrupted);

/* A handle that was opened since is in the right one, so only the same handles show it. */
static AROUND(reconnect_to_the_first_database)
{
    r->key.bytes[0] ^= is_stale(r->store);
    return fail_while_disrupted(r);
}
DISRUPTED("reconnects-to-another-database", .around = reconnect_to_the_first_database);

/* What is written while replication is cut stays with the old primary. */
static AROUND(write_past_the_replica)
{
    if (server_is_disrupted() && r->method == DO_SET) {
        r->key.bytes[0] ^= 1;
        return proceed(r);
    }
    return fail_while_disrupted(r);
}
DISRUPTED("failover-loses-the-last-writes", .around = write_past_the_replica);

/* Only a write that came just before the crash was not yet in the log. */
static AROUND(forget_the_latest_write)
{
    static cache_key latest;
    if (server_is_disrupted())
        plain_delete(r->store, r->call, &latest);
    else if (r->method == DO_SET && !outages())
        latest = r->key;
    return fail_while_disrupted(r);
}
DISRUPTED("restart-forgets-the-last-moment", .around = forget_the_latest_write);

static AROUND(stay_with_the_old_primary)
{
    if (is_stale(r->store) && r->method != DO_GET)
        return fail(r->call, "READONLY You can't write against a read only replica");
    return fail_while_disrupted(r);
}
DISRUPTED("stays-with-a-demoted-primary", .around = stay_with_the_old_primary);

static AROUND(grant_locks_meanwhile)
{
    return server_is_disrupted() && r->method == DO_ADD ? CACHE_OK : fail_while_disrupted(r);
}
DISRUPTED("add-fails-open", .around = grant_locks_meanwhile);

/* The reply to the call that was in flight is lost, and the client sends the call again. */
static AROUND(send_again)
{
    if (r->method == DO_INCREMENT && server_is_disrupted())
        proceed(r);
    return proceed(r);
}
DISRUPTED("increment-sent-twice", .around = send_again, .offers = OFFERS(DO_INCREMENT));

static LOAD(load_without_its_expiry)
{
    cache_result result = file_load(store, call, key, found);
    found->expires = is_stale(store) ? INT64_MAX : found->expires;
    return result;
}
DISRUPTED("restart-drops-expiries", .load = load_without_its_expiry,
          .around = fail_while_disrupted);
