#include "fixture.h"

#include "client.h"

#include <cachetest/stores.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const cache_driver *driver_in_use;

/* The spy */

static bool is_lease_or_guard_of_a(const cache_key *key)
{
    const cache_key rows[] = {cache_key_of("value", "a"), cache_key_of("near", "a")};
    for (int i = 0; key && i < 4; i++) {
        cache_key beside = cache_key_beside(i < 2 ? "lease" : "guard", &rows[i % 2]);
        if (memcmp(key, &beside, sizeof beside) == 0)
            return true;
    }
    return false;
}

static void record(fixture *f, method m, const cache_call *call, const cache_key *key)
{
    f->last_timeout_ms = call->timeout_ms;
    pthread_mutex_lock(&f->lock);
    if (key)
        f->last_key = *key;
    pthread_mutex_unlock(&f->lock);
    f->calls[m]++;
}

static bool let_through(fixture *f, method m, cache_call *call)
{
    if (f->forced == CACHE_ERROR)
        snprintf(call->error, sizeof call->error, "the store is down");
    return f->forced == CACHE_OK || (f->forced == CACHE_FULL && m != SET && m != ADD);
}

static cache_result answered(fixture *f, method m, cache_result result)
{
    void (*after)(fixture *) = atomic_exchange(&f->after[m], NULL);
    if (after)
        after(f);
    return result;
}

#define SPY(m, key, member, ...)                                                              \
    fixture *f = store;                                                                       \
    bool watched = !is_lease_or_guard_of_a(key);                                              \
    if (watched)                                                                              \
        record(f, m, call, key);                                                              \
    cache_result result =                                                                     \
        let_through(f, m, call) ? f->driver->member(f->store, call, __VA_ARGS__) : f->forced; \
    return watched ? answered(f, m, result) : result

static cache_result spy_get(void *store, cache_call *call, const cache_key *key, cache_time now,
                            cache_sink sink)
{
    SPY(GET, key, get, key, now, sink);
}

static cache_result spy_set(void *store, cache_call *call, const cache_key *key, cache_value value,
                            cache_time expires)
{
    SPY(SET, key, set, key, value, expires);
}

static cache_result spy_add(void *store, cache_call *call, const cache_key *key, cache_value value,
                            cache_time expires, cache_time now)
{
    SPY(ADD, key, add, key, value, expires, now);
}

static cache_result spy_delete(void *store, cache_call *call, const cache_key *key)
{
    SPY(DELETE, key, delete_key, key);
}

static cache_result spy_delete_if(void *store, cache_call *call, const cache_key *key,
                                  cache_value value)
{
    SPY(DELETE_IF, key, delete_if, key, value);
}

static cache_result spy_prune(void *store, cache_call *call, cache_time now)
{
    SPY(PRUNE, NULL, prune, now);
}

static cache_result spy_extend(void *store, cache_call *call, const cache_key *key,
                               cache_value value, cache_time expires, cache_time now)
{
    SPY(EXTEND, key, extend, key, value, expires, now);
}

static cache_result spy_increment(void *store, cache_call *call, const cache_key *key, int64_t by,
                                  cache_time expires, cache_time now, int64_t *total)
{
    SPY(INCREMENT, key, increment, key, by, expires, now, total);
}

static void spy_describe(void *store, cache_traits *traits)
{
    traits->flags = ((fixture *)store)->claimed_flags;
}

static const cache_driver spy = {
    .abi = CACHE_STORE_ABI,
    .name = "spy",
    .get = spy_get,
    .set = spy_set,
    .add = spy_add,
    .delete_key = spy_delete,
    .delete_if = spy_delete_if,
    .describe = spy_describe,
    .prune = spy_prune,
    .extend = spy_extend,
    .increment = spy_increment,
};

/* The hooks */

static cache_time read_clock(void *user)
{
    return ((fixture *)user)->now;
}

static void pass_time(void *user, int64_t ms)
{
    fixture *f = user;
    f->now += ms;
    f->sleeps++;
}

static bool seeded_random(void *user, void *bytes, size_t size)
{
    fixture *f = user;
    pthread_mutex_lock(&f->lock);
    for (size_t i = 0; i < size; i++) {
        f->random_state = f->random_state * 6364136223846793005u + 1442695040888963407u;
        ((uint8_t *)bytes)[i] = (uint8_t)(f->random_state >> 56);
    }
    pthread_mutex_unlock(&f->lock);
    return !f->no_randomness;
}

static void record_log(void *user, const char *text)
{
    fixture *f = user;
    pthread_mutex_lock(&f->lock);
    snprintf(f->last_log, sizeof f->last_log, "%s", text);
    pthread_mutex_unlock(&f->lock);
    f->logs++;
}

static cache_result record_message(void *user, cache_request *request, const char *name,
                                   const char *version)
{
    (void)request;
    fixture *f = user;
    pthread_mutex_lock(&f->lock);
    snprintf(f->last_message.name, sizeof f->last_message.name, "%s", name);
    snprintf(f->last_message.version, sizeof f->last_message.version, "%s", version);
    f->messages++;
    pthread_mutex_unlock(&f->lock);
    return CACHE_OK;
}

/* Setting up */

int use_memory(void **state)
{
    (void)state;
    driver_in_use = &cache_memory_driver;
    return 0;
}

int use_sqlite(void **state)
{
    (void)state;
    driver_in_use = &cache_sqlite_driver;
    return 0;
}

void reopen(fixture *f)
{
    cache_close(f->cache);
    f->cache = cache_open(&f->request, &f->options);
    assert_non_null(f->cache);
    f->calls[PRUNE] = 0;
}

cache_driver *reopen_on_own_driver(fixture *f)
{
    f->own_spy = spy;
    f->options.driver = &f->own_spy;
    reopen(f);
    return &f->own_spy;
}

void assert_refused(fixture *f, cache_result result, cache_cause cause, const char *words)
{
    assert_int_equal(result, CACHE_ERROR);
    assert_int_equal(f->request.cause, cause);
    if (!strstr(f->request.error, words))
        fail_msg("\"%s\" lacks \"%s\"", f->request.error, words);
}

int fixture_set_up(void **state)
{
    fixture *f = *state = malloc(sizeof *f);
    *f = (fixture){
        .options = {.driver = &spy,
                    .store = f,
                    .manual_ticks = true,
                    .hooks = {record_log, read_clock, pass_time, seeded_random, f}},
        .driver = driver_in_use,
        .dir = "/tmp/cache-test-XXXXXX",
        .now = START,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    assert_non_null(mkdtemp(f->dir));
    cache_config config = {.space = "cache", .dir = f->dir};
    assert_int_equal(f->driver->open(&(cache_call){0}, &config, &f->store), CACHE_OK);
    reopen(f);
    return 0;
}

int fixture_tear_down(void **state)
{
    fixture *f = *state;
    cache_near_close(f->near);
    cache_close(f->cache);
    f->driver->close(f->store);
    if (f->driver->drop)
        f->driver->drop(&(cache_call){0}, &(cache_config){.space = "cache", .dir = f->dir});
    int status = rmdir(f->dir);
    free(f);
    return status;
}

cache_near *new_near(fixture *f, cache_near_options options)
{
    if (options.jitter == 0)
        options.jitter = CACHE_NO_JITTER;
    if (!options.publish) {
        options.publish = record_message;
        options.user = f;
    }
    cache_near *near = cache_near_open(f->cache, &f->request, &options);
    assert_non_null(near);
    return near;
}

void open_near(fixture *f, cache_near_options options)
{
    cache_near_close(f->near);
    f->near = new_near(f, options);
}

/* Looking past the client */

void assert_stored(fixture *f, const void *bytes, size_t size)
{
    cache_buffer stored;
    cache_buffer_init(&stored);
    assert_int_equal(f->driver->get(f->store, &(cache_call){0}, &f->last_key, f->now,
                                    cache_buffer_sink(&stored)),
                     CACHE_OK);
    assert_int_equal(stored.size, size);
    assert_memory_equal(stored.data, bytes, stored.size);
    cache_buffer_clear(&stored);
}

void overwrite_stored(fixture *f, const void *bytes, size_t size)
{
    assert_int_equal(f->driver->set(f->store, &(cache_call){0}, &f->last_key,
                                    (cache_value){bytes, size}, f->now + HOUR),
                     CACHE_OK);
}

void assert_last_key(fixture *f, const char *hex)
{
    char seen[2 * CACHE_KEY_SIZE + 1];
    for (size_t i = 0; i < CACHE_KEY_SIZE; i++)
        snprintf(seen + 2 * i, 3, "%02x", f->last_key.bytes[i]);
    assert_string_equal(seen, hex);
}

int waiters(fixture *f)
{
    int count = 0;
    pthread_mutex_lock(&f->cache->flights.lock);
    for (const cache_waiter *waiter = f->cache->flights.waiters; waiter; waiter = waiter->next)
        count++;
    pthread_mutex_unlock(&f->cache->flights.lock);
    return count;
}

int users_of_last_key(fixture *f)
{
    pthread_mutex_lock(&f->lock);
    size_t bucket = f->last_key.bytes[0] % CACHE_FLIGHT_BUCKETS;
    pthread_mutex_unlock(&f->lock);
    pthread_mutex_lock(&f->cache->flights.lock);
    const cache_activity *activity = f->cache->flights.buckets[bucket].first;
    int count = activity ? activity->holders : 0;
    pthread_mutex_unlock(&f->cache->flights.lock);
    return count;
}

/* The calls */

cache_result load_number(void *user, cache_request *request, void *value)
{
    loader *load = user;
    load->runs++;
    if (load->during)
        load->during(load->f);
    if (load->gate)
        sem_wait(load->gate);
    if (load->number == MISS)
        return CACHE_NO;
    if (load->number == FAILED) {
        snprintf(request->error, sizeof request->error, "the database is down");
        return CACHE_ERROR;
    }
    *(json_t **)value = json_integer(load->number);
    return CACHE_OK;
}

int number_of(cache_result result, json_t *json)
{
    if (result != CACHE_OK)
        return result == CACHE_NO ? MISS : FAILED;
    int number = (int)json_integer_value(json);
    json_decref(json);
    return number;
}

int get(fixture *f, const char *name)
{
    json_t *json = NULL;
    cache_result result = cache_get(f->cache, &f->request, name, &cache_json_integer, &json);
    return number_of(result, json);
}

cache_result set(fixture *f, const char *name, int64_t ttl_ms, int number)
{
    json_t *json = json_integer(number);
    cache_result result =
        cache_set(f->cache, &f->request, name, ttl_ms, &cache_json_integer, &json);
    json_decref(json);
    return result;
}

int remember(fixture *f, const char *name, loader *load)
{
    json_t *json = NULL;
    cache_result result = cache_remember(f->cache, &f->request, name, MINUTE, &cache_json_integer,
                                         &json, load_number, load);
    return number_of(result, json);
}

int near_get(cache_near *near, const char *name, loader *load, cache_source *source)
{
    json_t *json = NULL;
    cache_result result = cache_near_get(near, &(cache_request){0}, name, MINUTE,
                                         &cache_json_integer, &json, load_number, load, source);
    return number_of(result, json);
}

void assert_read(cache_near *near, const char *name, int number, cache_source source)
{
    cache_source got = 0;
    assert_int_equal(near_get(near, name, &(loader){.number = 99}, &got), number);
    assert_int_equal(got, source);
}

cache_result near_put(cache_near *near, const char *name, int64_t ttl_ms, int number,
                      const char *version)
{
    json_t *json = json_integer(number);
    cache_result result = cache_near_put(near, &(cache_request){0}, name, ttl_ms,
                                         &cache_json_integer, &json, version);
    json_decref(json);
    return result;
}

static void *call(void *argument)
{
    caller *c = argument;
    const cache_codec *codec = &cache_json_integer;
    json_t *json = NULL;
    cache_result result = c->f->near
                              ? cache_near_get(c->f->near, &c->request, c->name, MINUTE, codec,
                                               &json, load_number, c->load, &c->source)
                              : cache_remember(c->f->cache, &c->request, c->name, MINUTE, codec,
                                               &json, load_number, c->load);
    c->got = number_of(result, json);
    return NULL;
}

void start(caller *c)
{
    /* Small stacks, because valgrind is slow to set up large ones. */
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 20);
    assert_int_equal(pthread_create(&c->thread, &attributes, call, c), 0);
    pthread_attr_destroy(&attributes);
}

int finish(caller *c)
{
    pthread_join(c->thread, NULL);
    return c->got;
}
