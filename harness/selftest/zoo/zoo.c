/*
 * The plug-in's entry point: picks the specimen that CACHETEST_SPECIMEN names. After "locks:", it
 * is left with add, delete_if and any extend.
 */
#include "bases/memory.h"

specimen self;
static cache_driver driver;

#define INHERIT(field) (self.field = self.field ? self.field : base->field)

static void inherit(const specimen *base)
{
    INHERIT(traits.flags), INHERIT(traits.clock_grain_ms);
    INHERIT(traits.max_value_size), INHERIT(traits.capacity);
    INHERIT(lacks), INHERIT(offers), INHERIT(detail), INHERIT(state_size);
    INHERIT(key), INHERIT(value), INHERIT(expiry), INHERIT(now), INHERIT(around);
    INHERIT(open), INHERIT(close), INHERIT(start), INHERIT(stop);
    INHERIT(get), INHERIT(set), INHERIT(add);
    INHERIT(delete_key), INHERIT(delete_if), INHERIT(prune);
    INHERIT(extend), INHERIT(touch), INHERIT(increment), INHERIT(clear);
    INHERIT(attach), INHERIT(detach), INHERIT(lock), INHERIT(observe);
    INHERIT(load), INHERIT(save), INHERIT(erase), INHERIT(sweep), INHERIT(compact);
}

static void describe(void *store UNUSED, cache_traits *traits)
{
    *traits = self.traits;
    traits->flags |= self.offers & OFFERS_FOREVER ? CACHE_FOREVER : 0;
}

static void become(const specimen *chosen)
{
    self = *chosen;
    for (const specimen *base = chosen->base; base; base = base->base)
        inherit(base);
    inherit(&memory_store);

    driver = (cache_driver){
        .abi = CACHE_STORE_ABI,
        .name = self.name,
        .open = self.open,
        .close = self.close,
        .get = self.get,
        .set = self.set,
        .add = self.add,
        .delete_key = self.delete_key,
        .delete_if = self.delete_if,
        .describe = describe,
        .prune = self.prune,
        .extend = self.extend,
        .touch = self.touch,
        .increment = self.increment,
        .clear = self.clear,
    };
    if (self.key || self.value || self.expiry || self.now || self.around)
        intercept(&driver);
    if (self.lacks & LACKS(DO_ADD))
        driver.add = NULL;
    if (self.lacks & LACKS(DO_DELETE_IF))
        driver.delete_if = NULL;
    if (self.lacks & LACKS(DO_PRUNE))
        driver.prune = NULL;
    driver.extend = self.offers & OFFERS(DO_EXTEND) ? driver.extend : NULL;
    driver.touch = self.offers & OFFERS(DO_TOUCH) ? driver.touch : NULL;
    driver.increment = self.offers & OFFERS(DO_INCREMENT) ? driver.increment : NULL;
    driver.clear = self.offers & OFFERS(DO_CLEAR) ? driver.clear : NULL;
}

static cache_result refuse_to_open(cache_call *call, const cache_config *config UNUSED,
                                   void **store UNUSED)
{
    return fail(call, "set CACHETEST_SPECIMEN to a name that zoo/list prints");
}

static void keep_locks_alone(void)
{
    driver = (cache_driver){driver.abi,           driver.name,
                            driver.open,          driver.close,
                            .add = driver.add,    .delete_if = driver.delete_if,
                            .describe = describe, .extend = driver.extend};
}

static void choose(void)
{
    static const specimen unknown = {.name = "zoo", .open = refuse_to_open};
    const specimen *chosen = &unknown;
    const char *name = getenv("CACHETEST_SPECIMEN");
    bool has_locks_alone = name && strncmp(name, "locks:", strlen("locks:")) == 0;
    name = has_locks_alone ? name + strlen("locks:") : name;
    for (const specimen *const *each = __start_specimens; name && each < __stop_specimens; each++)
        if (strcmp((*each)->name, name) == 0)
            chosen = *each;
    become(chosen);
    if (has_locks_alone)
        keep_locks_alone();
}

const cache_driver *cache_store_driver(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose);
    return &driver;
}
