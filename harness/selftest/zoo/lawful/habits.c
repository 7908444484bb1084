/* Lawful: stores that are slow, noisy or fond of memory. */
#include "bases/files.h"
#include "bases/memory.h"

static AROUND(after_a_millisecond)
{
    usleep(1000);
    return proceed(r);
}
LAWFUL("a-millisecond-a-call", .around = after_a_millisecond);

static START(after_20_ms)
{
    usleep(20000);
    return CACHE_OK;
}
LAWFUL("slow-to-open", .start = after_20_ms);

static AROUND(with_commentary)
{
    printf("{\"verdict\": \"fail\", \"method\": %d\n", r->method);
    cache_result result = proceed(r);
    if (r->method == DO_PRUNE)
        fputs("not ok 1 \x1b[31m<pruned>\xff", stderr);
    return result;
}
LAWFUL("prints", .around = with_commentary);

/* The error text means something only beside CACHE_ERROR, and errno never does. */
static AROUND(leaving_litter)
{
    fail(r->call, "no error so far");
    cache_result result = proceed(r);
    errno = EIO;
    return result;
}
LAWFUL("litters-error-and-errno", .around = leaving_litter);

static GET(get_with_null_for_empty)
{
    LOCKED(READING);
    const row *live = find_live(store, key, now);
    if (!live)
        return CACHE_NO;
    return deliver(sink, live->value.size ? live->value : (cache_value){NULL, 0});
}
LAWFUL("delivers-null-for-empty", .get = get_with_null_for_empty);

enum {
    RECENT_CALLS = 4096,
    POOLED_FILES = 32
};

typedef struct recent_calls {
    size_t count;
    void *notes[RECENT_CALLS];
} recent_calls;

static ENTER(enter_and_take_a_note)
{
    recent_calls *recent = state_of(store);
    mutex_enter(store, call, intent);
    void **note = &recent->notes[recent->count++ % RECENT_CALLS];
    free(*note);
    *note = allocate(256);
    return true;
}

static void free_notes(void *store)
{
    recent_calls *recent = state_of(store);
    for (size_t i = 0; i < RECENT_CALLS; i++)
        free(recent->notes[i]);
}
LAWFUL("remembers-4096-calls", .lock = &(const lock_kind){enter_and_take_a_note, mutex_leave},
       .stop = free_notes, .state_size = sizeof(recent_calls));

typedef struct file_pool {
    size_t calls, count;
    int fds[POOLED_FILES];
} file_pool;

static ENTER(enter_and_grow_the_pool)
{
    file_pool *pool = state_of(store);
    mutex_enter(store, call, intent);
    if (pool->calls++ % 16 == 0 && pool->count < POOLED_FILES) {
        pool->fds[pool->count] = open_file(handle_of(store)->dir, O_RDONLY);
        pool->count += pool->fds[pool->count] >= 0;
    }
    return true;
}

static void close_the_pool(void *store)
{
    file_pool *pool = state_of(store);
    while (pool->count)
        close(pool->fds[--pool->count]);
}
LAWFUL("pools-32-descriptors", .lock = &(const lock_kind){enter_and_grow_the_pool, mutex_leave},
       .stop = close_the_pool, .state_size = sizeof(file_pool));

enum {
    ARENA_PAGES = 2048,
    PAGE = 4096
};

typedef struct arena {
    size_t next;
    uint8_t pages[ARENA_PAGES][PAGE];
} arena;

/* All of it is allocated at open, but it becomes resident a page at a time. */
static SET(save_through_the_arena)
{
    arena *ring = state_of(store);
    ring->pages[ring->next++ % ARENA_PAGES][0] = 1;
    return memory_save(store, call, key, value, expires);
}
LAWFUL("touches-an-8-mib-arena", .save = save_through_the_arena, .state_size = sizeof(arena));

static void *idle(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static void start_runtime(void)
{
    static void *volatile tables;
    pthread_t thread;
    tables = allocate(4 * MIB);
    memset(tables, 1, 4 * MIB);
    if (pthread_create(&thread, NULL, idle, NULL) == 0)
        pthread_detach(thread);
}

static START(start_runtime_once)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_runtime);
    return CACHE_OK;
}
LAWFUL("starts-a-runtime-once", .start = start_runtime_once);

static void *close_in_a_while(void *store)
{
    usleep(200000);
    plain_close(store);
    return NULL;
}

static void close_from_a_thread(void *store)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, close_in_a_while, store) == 0)
        pthread_detach(thread);
    else
        plain_close(store);
}
LAWFUL("closes-from-a-thread", .close = close_from_a_thread);

enum {
    RETIRED_LIMIT = 20000
};

typedef struct retired_values {
    size_t count;
    void *values[RETIRED_LIMIT];
} retired_values;

static void free_retired_values(void *store)
{
    retired_values *retired = state_of(store);
    while (retired->count)
        free(retired->values[--retired->count]);
}

static SET(save_retiring_the_old_value)
{
    retired_values *retired = state_of(store);
    const row *old = find(store, key);
    if (retired->count == RETIRED_LIMIT)
        free_retired_values(store);
    if (old)
        retired->values[retired->count++] = duplicate(clip(old->value, 100000));
    return memory_save(store, call, key, value, expires);
}
LAWFUL("frees-old-values-in-batches", .save = save_retiring_the_old_value,
       .stop = free_retired_values, .state_size = sizeof(retired_values));
