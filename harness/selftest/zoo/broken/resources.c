/* Resources: something leaked on one outcome, or a lock left held on one path. */
#include "bases/journal.h"

#include <sys/mman.h>

#define FAULT(name, ...) BROKEN("leak/" name, "tidy", "leak", __VA_ARGS__)

static void lose_bytes(size_t size)
{
    static void *volatile latest;
    latest = malloc(size);
    if (latest)
        memset(latest, 1, size);
}

static void lose_a_key(void)
{
    lose_bytes(sizeof(cache_key));
}

static void lose_a_buffer(void)
{
    lose_bytes(4096);
}

static void lose_a_descriptor(void)
{
    open_file("/dev/null", O_RDONLY);
}

static void lose_a_stream(void)
{
    static FILE *volatile latest;
    latest = fopen("/dev/null", "re");
    (void)latest;
}

static void lose_a_mapping(void)
{
    char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page != MAP_FAILED)
        page[0] = 1;
}

static void *finish(void *unused)
{
    return unused;
}

static void *linger(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static void start_and_forget(void *(*run)(void *))
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 * 1024);
    pthread_create(&(pthread_t){0}, &small, run, NULL);
    pthread_attr_destroy(&small);
}

/* So that a run cannot use up the machine's process ids, the leak ends at some point. */
static void lose_a_thread(void)
{
    static atomic_int lost;
    if (lost < 4000 && ++lost)
        start_and_forget(linger);
}

static void lose_a_finished_thread(void)
{
    start_and_forget(finish);
}

typedef struct leak {
    void (*lose)(void);
    method method;
    cache_result outcome;
} leak;

static AROUND(leak_on_one_outcome)
{
    const leak *habit = self.detail;
    cache_result result = proceed(r);
    if (r->method == habit->method && result == habit->outcome)
        habit->lose();
    return result;
}

#define LEAKS(...) .around = leak_on_one_outcome, .detail = (&(const leak){__VA_ARGS__})

FAULT("memory-on-a-hit", LEAKS(lose_a_key, DO_GET, CACHE_OK));
FAULT("memory-on-a-miss", LEAKS(lose_a_key, DO_GET, CACHE_NO));
FAULT("memory-on-set", LEAKS(lose_a_key, DO_SET, CACHE_OK));
FAULT("memory-on-a-lost-add", LEAKS(lose_a_key, DO_ADD, CACHE_NO));
FAULT("memory-on-delete", LEAKS(lose_a_key, DO_DELETE, CACHE_OK));
FAULT("memory-on-a-release", LEAKS(lose_a_key, DO_DELETE_IF, CACHE_OK));
FAULT("memory-on-prune", LEAKS(lose_a_key, DO_PRUNE, CACHE_OK));
FAULT("memory-on-a-refused-extend", EXTRAS, LEAKS(lose_a_key, DO_EXTEND, CACHE_NO));
FAULT("memory-on-touch", EXTRAS, LEAKS(lose_a_key, DO_TOUCH, CACHE_OK));
FAULT("memory-on-increment", EXTRAS, LEAKS(lose_a_key, DO_INCREMENT, CACHE_OK));
FAULT("descriptor-on-clear", EXTRAS, LEAKS(lose_a_descriptor, DO_CLEAR, CACHE_OK));
FAULT("memory-when-full", .base = &bounded_store, LEAKS(lose_a_key, DO_SET, CACHE_FULL));
FAULT("memory-when-too-large", .traits.max_value_size = 1000,
      LEAKS(lose_a_buffer, DO_SET, CACHE_ERROR));
FAULT("descriptor-on-a-wrong-owner", LEAKS(lose_a_descriptor, DO_DELETE_IF, CACHE_NO));
FAULT("descriptor-on-a-lost-add", .base = &file_store, LEAKS(lose_a_descriptor, DO_ADD, CACHE_NO));
FAULT("stream-on-prune", LEAKS(lose_a_stream, DO_PRUNE, CACHE_OK));
FAULT("mapping-on-a-hit", LEAKS(lose_a_mapping, DO_GET, CACHE_OK));
FAULT("thread-on-a-won-add", LEAKS(lose_a_thread, DO_ADD, CACHE_OK));
FAULT("unjoined-thread-on-prune", LEAKS(lose_a_finished_thread, DO_PRUNE, CACHE_OK));
BROKEN("leak/descriptor-on-a-failed-write", "tidy", "io", .base = &file_store,
       LEAKS(lose_a_descriptor, DO_SET, CACHE_ERROR));

static SET(save_leaking_a_large_value)
{
    const row *old = find(store, key);
    if (old && old->value.size > 65536)
        lose_bytes(old->value.size);
    return memory_save(store, call, key, value, expires);
}
FAULT("memory-of-a-large-value", .save = save_leaking_a_large_value);

static void lose_a_large_buffer(void)
{
    lose_bytes(100000);
}
BROKEN("leak/memory-on-a-failed-read", "tidy", "io", .base = &file_store,
       LEAKS(lose_a_large_buffer, DO_GET, CACHE_ERROR));

static OPEN(open_leaking_on_failure)
{
    cache_result result = plain_open(call, config, store);
    if (result == CACHE_ERROR)
        lose_a_large_buffer();
    return result;
}
BROKEN("leak/memory-on-a-failed-open", "tidy", "io", .base = &journal_store,
       .open = open_leaking_on_failure);

static GET(get_leaking_when_expired)
{
    LOCKED(READING);
    const row *live = find_live(store, key, now);
    if (!live && find(store, key))
        lose_a_descriptor();
    return live ? deliver(sink, live->value) : CACHE_NO;
}
FAULT("descriptor-on-an-expired-row", .get = get_leaking_when_expired);

static ADD(add_leaking_in_takeover)
{
    LOCKED(WRITING);
    if (find_live(store, key, now))
        return CACHE_NO;
    if (find(store, key))
        lose_bytes(sizeof(row));
    return keep(store, call, key, value, expires);
}
FAULT("memory-on-a-takeover", .add = add_leaking_in_takeover);

static DELETE(delete_leaking_when_absent)
{
    LOCKED(WRITING);
    if (!find(store, key))
        lose_a_key();
    return memory_erase(store, call, key);
}
FAULT("memory-on-deleting-nothing", .delete_key = delete_leaking_when_absent);

static PRUNE(sweep_leaking_what_it_takes)
{
    size_t before = rows_of(store)->count;
    memory_sweep(store, call, now);
    for (size_t i = rows_of(store)->count; i < before; i++)
        lose_a_key();
    return CACHE_OK;
}
FAULT("memory-of-pruned-rows", .sweep = sweep_leaking_what_it_takes);

/* Still reachable, and freed at close, so no leak checker would object. */
static SET(save_adding_a_timer)
{
    table *timers = state_of(store);
    cache_key serial = {0};
    memcpy(&serial, &timers->count, sizeof timers->count);
    table_put(timers, &serial, clip(value, 0), expires);
    return memory_save(store, call, key, value, expires);
}

static void free_timers(void *store)
{
    table_clear(state_of(store));
}
FAULT("timers-pile-up", .save = save_adding_a_timer, .stop = free_timers,
      .state_size = sizeof(table));

static void leak_at_close(void *store UNUSED)
{
    ((const leak *)self.detail)->lose();
}

#define AT_CLOSE(name, what) \
    FAULT(name, .stop = leak_at_close, .detail = &(const leak){.lose = (what)})

AT_CLOSE("memory-at-close", lose_a_buffer);
AT_CLOSE("a-little-memory-at-close", lose_a_key);
AT_CLOSE("descriptor-at-close", lose_a_descriptor);
AT_CLOSE("mapping-at-close", lose_a_mapping);
AT_CLOSE("thread-at-close", lose_a_thread);

static void forget_the_rows(void *store)
{
    free(rows_of(store)->buckets);
    *rows_of(store) = (table){0};
}
FAULT("rows-at-close", .stop = forget_the_rows);

static SET(save_leaking_the_old_buckets)
{
    if (rows_of(store)->count >= 16 && table_is_crowded(rows_of(store)) && !find(store, key))
        lose_bytes(rows_of(store)->width * sizeof(row *));
    return memory_save(store, call, key, value, expires);
}
FAULT("buckets-on-growth", .save = save_leaking_the_old_buckets);

static ADD(add_returning_early)
{
    mutex_enter(store, call, WRITING);
    if (find_live(store, key, now))
        return CACHE_NO;
    cache_result result = keep(store, call, key, value, expires);
    mutex_leave(store);
    return result;
}
BROKEN("leak/lock-on-a-lost-add", "add", "hang", .add = add_returning_early);

/* The thread that leaked a read lock can still read, so only a later write shows it. */
static GET(get_returning_early)
{
    self.lock->enter(store, call, READING);
    const row *found = find(store, key);
    if (found && found->expires <= now)
        return CACHE_NO;
    cache_result result = found ? deliver(sink, found->value) : CACHE_NO;
    self.lock->leave(store);
    return result;
}
BROKEN("leak/read-lock-on-an-expired-row", "expiry,add", "hang", .lock = &rw_lock,
       .get = get_returning_early);
