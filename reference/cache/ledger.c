#include "ledger.h"

#include <search.h>
#include <stdlib.h>

typedef struct charge {
    cache_time expires;
    size_t size;
} charge;

static int by_expiry(const void *a, const void *b)
{
    cache_time first = ((const charge *)a)->expires, second = ((const charge *)b)->expires;
    return (first > second) - (first < second);
}

static int any_expired(const void *now, const void *held)
{
    return by_expiry(now, held) < 0 ? -1 : 0;
}

static charge *find(cache_ledger *ledger, cache_time time,
                    int (*matches)(const void *, const void *))
{
    charge **node = tfind(&(charge){.expires = time}, &ledger->charges, matches);
    return node ? *node : NULL;
}

static void deduct(cache_ledger *ledger, charge *from, size_t size)
{
    ledger->total -= size;
    from->size -= size;
    if (from->size > 0)
        return;
    tdelete(from, &ledger->charges, by_expiry);
    free(from);
}

bool cache_ledger_charge(cache_ledger *ledger, cache_time expires, size_t size)
{
    charge *to = find(ledger, expires, by_expiry);
    if (!to) {
        if ((to = malloc(sizeof *to)))
            *to = (charge){.expires = expires};
        if (!to || !tsearch(to, &ledger->charges, by_expiry)) {
            free(to);
            return false;
        }
    }
    to->size += size;
    ledger->total += size;
    return true;
}

void cache_ledger_refund(cache_ledger *ledger, cache_time expires, size_t size)
{
    /* A clock that went back may find a row alive that has been written off. */
    charge *from = find(ledger, expires, by_expiry);
    if (from)
        deduct(ledger, from, size < from->size ? size : from->size);
}

bool cache_ledger_settle(cache_ledger *ledger, cache_time now)
{
    size_t before = ledger->total;
    for (charge *expired; (expired = find(ledger, now, any_expired));)
        deduct(ledger, expired, expired->size);
    return ledger->total < before;
}
