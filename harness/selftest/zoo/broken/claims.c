/* Spaces that are not apart, and traits that are not true. */
#include "bases/journal.h"

#define SPACE(name, ...) BROKEN("space/" name, "space", "sequence", __VA_ARGS__)
#define CLAIM(name, promises, ...) BROKEN("claim/" name, promises, "sequence", __VA_ARGS__)

/* Handles by name, in a process: opening a name that is open gives the same handle. */
typedef struct registration {
    struct registration *next;
    char name[33];
    void *store;
    int users;
} registration;

static registration *registry;
static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;

/* The detail is how many characters of a space's name count. */
static OPEN(open_by_name)
{
    size_t significant = *(const size_t *)self.detail;
    pthread_mutex_lock(&registry_lock);
    registration *known = registry;
    while (known && strncmp(known->name, config->space, significant) != 0)
        known = known->next;
    if (!known) {
        known = allocate(sizeof *known);
        snprintf(known->name, sizeof known->name, "%s", config->space);
        plain_open(call, config, &known->store);
        known->next = registry;
        registry = known;
    }
    known->users++;
    *store = known->store;
    pthread_mutex_unlock(&registry_lock);
    return CACHE_OK;
}

static void close_by_name(void *store)
{
    pthread_mutex_lock(&registry_lock);
    registration **link = &registry;
    while ((*link)->store != store)
        link = &(*link)->next;
    registration *known = *link;
    if (--known->users == 0) {
        *link = known->next;
        plain_close(store);
        free(known);
    }
    pthread_mutex_unlock(&registry_lock);
}

static void never_close(void *store UNUSED)
{
}

#define BY_NAME(significant) .open = open_by_name, .detail = (&(const size_t){significant})

SPACE("one-for-the-process", BY_NAME(0), .close = never_close);
SPACE("one-while-any-is-open", BY_NAME(0), .close = close_by_name);
SPACE("name-cut-to-16-characters", BY_NAME(16), .close = close_by_name);
SPACE("name-loses-its-32nd-character", BY_NAME(31), .close = close_by_name);

enum {
    MOST_NOTED = 16
};
static void *open_handles[MOST_NOTED];

static void replace_handle(const void *old, void *new)
{
    pthread_mutex_lock(&registry_lock);
    size_t i = 0;
    while (i < MOST_NOTED - 1 && open_handles[i] != old)
        i++;
    if (!old || open_handles[i] == old)
        open_handles[i] = new;
    pthread_mutex_unlock(&registry_lock);
}

static START(note_the_handle)
{
    replace_handle(NULL, store);
    return CACHE_OK;
}

static void forget_the_handle(void *store)
{
    replace_handle(store, NULL);
}

#define NOTED .start = note_the_handle, .stop = forget_the_handle

/* A statement that lacks its "AND space = ?" reaches into every other space. */
static AROUND(in_every_space)
{
    request stray = *r;
    pthread_mutex_lock(&registry_lock);
    for (size_t i = 0; r->method == *(const method *)self.detail && i < MOST_NOTED; i++)
        if ((stray.store = open_handles[i]) && stray.store != r->store)
            proceed(&stray);
    pthread_mutex_unlock(&registry_lock);
    return proceed(r);
}
SPACE("delete-reaches-across", NOTED, .around = in_every_space,
      .detail = &(const method){DO_DELETE});
SPACE("delete-if-reaches-across", NOTED, .around = in_every_space,
      .detail = &(const method){DO_DELETE_IF});
SPACE("prune-reaches-across", NOTED, .around = in_every_space, .detail = &(const method){DO_PRUNE});

static _Atomic cache_time latest_anywhere;

static AROUND(by_one_clock_for_all_spaces)
{
    raise_to(&latest_anywhere, r->now);
    r->now = r->method == DO_GET ? latest_anywhere : r->now;
    return proceed(r);
}
BROKEN("space/one-clock-for-all", "space,expiry", "sequence",
       .around = by_one_clock_for_all_spaces);

CLAIM("shared", "shared", .traits.flags = CACHE_SHARED);
CLAIM("shared-log-read-only-at-open", "shared", .base = &journal_store,
      .traits.flags = CACHE_SHARED | CACHE_DURABLE);
CLAIM("durable", "durable", .traits.flags = CACHE_DURABLE);
BROKEN("claim/shared-only-in-a-process", "shared", "processes", .traits.flags = CACHE_SHARED,
       BY_NAME(32), .close = close_by_name);
BROKEN("claim/durable-only-in-a-process", "durable", "kill", .traits.flags = CACHE_DURABLE,
       BY_NAME(32), .close = never_close);

static SET(save_among_1000)
{
    return make_room(store, key, 1000) ? memory_save(store, call, key, value, expires) : CACHE_FULL;
}
CLAIM("capacity", "capacity", .base = &bounded_store, .traits.capacity = 1024,
      .save = save_among_1000);

static SET(save_up_to_2_mib)
{
    if (value.size > 2 * MIB)
        return fail(call, "the packet is too large");
    return memory_save(store, call, key, value, expires);
}
CLAIM("max-value-size", "value", .traits.max_value_size = 4 * MIB, .save = save_up_to_2_mib);

BROKEN("claim/no-add", "add", "sequence", .lacks = LACKS(DO_ADD));
BROKEN("claim/no-delete-if", "owner", "sequence", .lacks = LACKS(DO_DELETE_IF));
