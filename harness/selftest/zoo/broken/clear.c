/* Clear: rows that it passes over, rows that are not its own, and calls that it lets through. */
#include "bases/extras.h"
#include "bases/journal.h"

#define BREAKS(name, promises, needs, ...) \
    BROKEN("clear/" name, promises, needs, .offers = OFFERS(DO_CLEAR), __VA_ARGS__)
#define FAULT(name, ...) BREAKS(name, "clear", "sequence", __VA_ARGS__)

static CLEAR(spare_the_newest)
{
    const cache_key *newest = state_of(store);
    REMOVE_WHERE(rows_of(store), !same_key(&each->key, newest));
    return CACHE_OK;
}

static SET(save_noting_the_key)
{
    *(cache_key *)state_of(store) = *key;
    return memory_save(store, call, key, value, expires);
}
FAULT("spares-the-newest", .clear = spare_the_newest, .save = save_noting_the_key,
      .state_size = sizeof(cache_key));

static CLEAR(spare_large_rows)
{
    REMOVE_WHERE(rows_of(store), each->value.size < 256 * 1024);
    return CACHE_OK;
}
FAULT("spares-large-rows", .clear = spare_large_rows);

static CLEAR(spare_hidden_files)
{
    REMOVE_WHERE(rows_of(store), each->key.bytes[0] != '.');
    return CACHE_OK;
}
FAULT("spares-keys-with-a-dot", .clear = spare_hidden_files);

static CLEAR(prune_far_ahead)
{
    return plain_prune(store, call, CACHE_NEVER - 1);
}
BROKEN("clear/spares-endless-rows", "clear", "sequence", EXTRAS, .clear = prune_far_ahead);

static CLEAR(list_only_live_rows)
{
    REMOVE_WHERE(rows_of(store), each->expires > handle_of(store)->horizon);
    return CACHE_OK;
}
FAULT("spares-expired-rows", .observe = observe_horizon, .clear = list_only_live_rows);

static CLEAR(stop_after_a_page)
{
    size_t removed = 0;
    REMOVE_WHERE(rows_of(store), removed++ < 1000);
    return CACHE_OK;
}
FAULT("stops-after-a-page", .clear = stop_after_a_page);

/* A space's folder ends in its name. */
static void *handles[8];

static START(enrol)
{
    size_t place = 0;
    while (handles[place] && place + 1 < sizeof handles / sizeof *handles)
        place++;
    handles[place] = store;
    return CACHE_OK;
}

static void withdraw(void *store)
{
    for (size_t i = 0; i < sizeof handles / sizeof *handles; i++)
        handles[i] = handles[i] == store ? NULL : handles[i];
}

static CLEAR(clear_by_prefix)
{
    const char *own = handle_of(store)->dir;
    for (size_t i = 0; i < sizeof handles / sizeof *handles; i++) {
        if (handles[i] && strncmp(handle_of(handles[i])->dir, own, strlen(own)) == 0)
            plain_clear(handles[i], call);
    }
    return CACHE_OK;
}
FAULT("takes-spaces-with-its-prefix", .start = enrol, .stop = withdraw, .clear = clear_by_prefix);

static SET(save_listing_the_key)
{
    memory_save(store, call, key, value, expires);
    return file_save(store, call, key, value, expires);
}

static CLEAR(clear_the_listed_keys)
{
    LOCKED(WRITING);
    REMOVE_WHERE(rows_of(store), file_erase(store, call, &each->key) == CACHE_OK);
    return CACHE_OK;
}
BREAKS("knows-only-its-own-keys", "shared", "sequence", .base = &file_store,
       .save = save_listing_the_key, .clear = clear_the_listed_keys);

static CLEAR(clear_in_memory_alone)
{
    LOCKED(WRITING);
    return memory_sweep(store, call, CACHE_NEVER);
}
BREAKS("not-logged", "durable", "sequence", .base = &journal_store, .clear = clear_in_memory_alone);

static CLEAR(keep_the_count)
{
    size_t count = rows_of(store)->count;
    plain_clear(store, call);
    rows_of(store)->count = count;
    return CACHE_OK;
}
BREAKS("gives-no-room-back", "capacity", "sequence", .base = &bounded_store,
       .clear = keep_the_count);

/* An increment or a touch that has read a row then writes it back. */
static CLEAR(clear_without_the_lock)
{
    return self.sweep(store, call, CACHE_NEVER);
}
static SET(save_slowly)
{
    usleep(100);
    return file_save(store, call, key, value, expires);
}
BROKEN("clear/takes-no-lock", "atomic,shared", "race", EXTRAS, .base = &file_store,
       .save = save_slowly, .clear = clear_without_the_lock);

static CLEAR(clear_as_far_as_it_can)
{
    plain_clear(store, call);
    return CACHE_OK;
}
BREAKS("failure-is-done", "honest", "io", .base = &file_store, .clear = clear_as_far_as_it_can);

static CLEAR(empty_the_folder)
{
    LOCKED(WRITING);
    unlink(path_in(store, "lock").text);
    return self.sweep(store, call, CACHE_NEVER);
}
BREAKS("removes-the-lock-file", "shared", "processes", .base = &file_store,
       .clear = empty_the_folder);

/* Each handle keeps its lock file open, and a mutex covers its threads. */
static START(open_the_lock_once)
{
    int *fd = state_of(store);
    *fd = open_file(path_in(store, "lock").text, O_RDWR | O_CREAT);
    return *fd < 0 ? fail_errno(call, "lock") : CACHE_OK;
}

static void close_the_lock(void *store)
{
    close(*(int *)state_of(store));
}

static ENTER(lock_the_open_file)
{
    mutex_enter(store, call, intent);
    if (TEMP_FAILURE_RETRY(flock(*(int *)state_of(store), LOCK_EX)) == 0)
        return true;
    mutex_leave(store);
    return fail_errno(call, "flock") == CACHE_OK;
}

static void unlock_the_open_file(void *store)
{
    flock(*(int *)state_of(store), LOCK_UN);
    mutex_leave(store);
}
BREAKS("removes-the-open-lock-file", "shared", "processes", .base = &file_store,
       .state_size = sizeof(int), .start = open_the_lock_once, .stop = close_the_lock,
       .lock = &(const lock_kind){lock_the_open_file, unlock_the_open_file},
       .clear = empty_the_folder);

/* It cuts off the newest segment of its log, and forgets that there may be older ones. */
static CLEAR(cut_off_the_last_segment)
{
    const off_t segment = 32 * 1024;
    LOCKED(WRITING);
    journal *log = journal_of(store);
    off_t kept = log->end > segment ? log->end : 0;
    if (ftruncate(log->fd, kept) != 0)
        return fail_errno(call, "truncate");
    *log = (journal){.fd = log->fd, .end = kept, .live = kept};
    return memory_sweep(store, call, CACHE_NEVER);
}
BREAKS("older-segments-come-back", "clear", "sequence", .base = &journal_store,
       .clear = cut_off_the_last_segment);
