/* Turns each call into a request, so that one hook can see calls of every method. */
#include "zoo.h"

cache_result proceed(const request *r)
{
    switch (r->method) {
    case DO_GET:
        return self.get(r->store, r->call, &r->key, r->now, r->sink);
    case DO_SET:
        return self.set(r->store, r->call, &r->key, r->value, r->expires);
    case DO_ADD:
        return self.add(r->store, r->call, &r->key, r->value, r->expires, r->now);
    case DO_DELETE:
        return self.delete_key(r->store, r->call, &r->key);
    case DO_DELETE_IF:
        return self.delete_if(r->store, r->call, &r->key, r->value);
    case DO_EXTEND:
        return self.extend(r->store, r->call, &r->key, r->value, r->expires, r->now);
    case DO_TOUCH:
        return self.touch(r->store, r->call, &r->key, r->expires, r->now);
    case DO_INCREMENT:
        return self.increment(r->store, r->call, &r->key, r->by, r->expires, r->now, r->total);
    case DO_CLEAR:
        return self.clear(r->store, r->call);
    default:
        return self.prune(r->store, r->call, r->now);
    }
}

static cache_result submit(request *r)
{
    if (self.key)
        self.key(&r->key);
    if (self.value && r->value.data)
        r->value = self.value(r->value);
    if (self.expiry && r->expires)
        r->expires = self.expiry(r->expires);
    if (self.now && r->now)
        r->now = self.now(r->now);
    return self.around ? self.around(r) : proceed(r);
}

#define SUBMIT(which, ...) \
    submit(&(request){.method = (which), .store = store, .call = call, __VA_ARGS__})

static GET(submit_get)
{
    return SUBMIT(DO_GET, .key = *key, .now = now, .sink = sink);
}

static SET(submit_set)
{
    return SUBMIT(DO_SET, .key = *key, .value = value, .expires = expires);
}

static ADD(submit_add)
{
    return SUBMIT(DO_ADD, .key = *key, .value = value, .expires = expires, .now = now);
}

static DELETE(submit_delete)
{
    return SUBMIT(DO_DELETE, .key = *key);
}

static DELETE_IF(submit_delete_if)
{
    return SUBMIT(DO_DELETE_IF, .key = *key, .value = value);
}

static PRUNE(submit_prune)
{
    return SUBMIT(DO_PRUNE, .now = now);
}

static EXTEND(submit_extend)
{
    return SUBMIT(DO_EXTEND, .key = *key, .value = value, .expires = expires, .now = now);
}

static TOUCH(submit_touch)
{
    return SUBMIT(DO_TOUCH, .key = *key, .expires = expires, .now = now);
}

static INCREMENT(submit_increment)
{
    return SUBMIT(DO_INCREMENT, .key = *key, .expires = expires, .now = now, .by = by,
                  .total = total);
}

static CLEAR(submit_clear)
{
    return SUBMIT(DO_CLEAR);
}

void intercept(cache_driver *driver)
{
    driver->get = submit_get;
    driver->set = submit_set;
    driver->add = submit_add;
    driver->delete_key = submit_delete;
    driver->delete_if = submit_delete_if;
    driver->prune = submit_prune;
    driver->extend = submit_extend;
    driver->touch = submit_touch;
    driver->increment = submit_increment;
    driver->clear = submit_clear;
}
