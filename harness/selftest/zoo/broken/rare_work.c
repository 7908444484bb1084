/* Work that a call does only once the store is worn: sweeps within a write, and merges. */
#include "bases/journal.h"

enum {
    SWEEP_AT_ROWS = 3000,
    SWEEP_EVERY_WRITES = 1000,
    SEGMENT_BYTES = 1 << 20
};

/* It finds an expired row, lets go of the lock, and deletes the row by its key. */
static void sweep_in_two_steps(ON_STORE, cache_time now)
{
    self.lock->enter(store, call, READING);
    const row *expired = table_next(rows_of(store), NULL);
    while (expired && now < expired->expires)
        expired = table_next(rows_of(store), expired);
    cache_key key = expired ? expired->key : (cache_key){0};
    self.lock->leave(store);
    if (expired)
        plain_delete(store, call, &key);
}

static SET(set_and_sweep_once_grown)
{
    bool has_grown;
    {
        LOCKED(WRITING);
        size_t before = rows_of(store)->count;
        memory_save(store, call, key, value, expires);
        has_grown = before == SWEEP_AT_ROWS && rows_of(store)->count > before;
    }
    if (has_grown)
        sweep_in_two_steps(store, call, handle_of(store)->horizon);
    return CACHE_OK;
}
BROKEN("race/write-sweeps-a-grown-table", "atomic", "race", .observe = observe_horizon,
       .set = set_and_sweep_once_grown);

static SET(set_and_sweep_now_and_then)
{
    cache_result result = plain_set(store, call, key, value, expires);
    if (++*(atomic_uint *)state_of(store) % SWEEP_EVERY_WRITES == 0)
        sweep_in_two_steps(store, call, real_time());
    return result;
}
BROKEN("race/write-sweeps-by-the-machines-clock", "atomic", "race",
       .state_size = sizeof(atomic_uint), .set = set_and_sweep_now_and_then);

static SET(save_and_sweep_too_far_ahead)
{
    if (++*(size_t *)state_of(store) % SWEEP_EVERY_WRITES == 0)
        table_sweep(rows_of(store), real_time() + 21 * DAY);
    return memory_save(store, call, key, value, expires);
}
BROKEN("secret-clock/sweep-runs-weeks-ahead", "retain", "sequence", .state_size = sizeof(size_t),
       .save = save_and_sweep_too_far_ahead);

/*
 * The log's first megabyte is a segment that is mostly live, and so is never merged. A merge of
 * the rest writes only the live rows, and so drops the tombstones of rows in that segment.
 */
static void merge_the_newer_segments(void *store)
{
    journal *log = journal_of(store);
    off_t sealed = 0;
    for (entry next; sealed < SEGMENT_BYTES; sealed += (off_t)(sizeof next + next.size)) {
        if (pread(log->fd, &next, sizeof next, sealed) != sizeof next)
            return;
    }
    if (ftruncate(log->fd, sealed) == 0 && write_rows(store, log->fd))
        log->end = sealed + log->live;
}

static SET(save_and_merge_a_dead_segment)
{
    size_t *dead = state_of(store);
    const row *old = find(store, key);
    *dead += old ? old->value.size : 0;
    cache_result result = journal_save(store, call, key, value, expires);
    if (result == CACHE_OK && *dead >= SEGMENT_BYTES) {
        *dead = 0;
        merge_the_newer_segments(store);
    }
    return result;
}
BROKEN("log/merge-drops-a-tombstone", "retain", "sequence", .base = &journal_store,
       .state_size = sizeof(size_t), .save = save_and_merge_a_dead_segment);

/* The same, where what is never merged is all that earlier handles wrote. */
static START(note_the_sealed_part)
{
    *(off_t *)state_of(store) = journal_of(store)->end;
    return CACHE_OK;
}

static void merge_what_this_handle_wrote(void *store)
{
    journal *log = journal_of(store);
    off_t sealed = *(off_t *)state_of(store);
    if (log->end > sealed + 4 * log->live && ftruncate(log->fd, sealed) == 0 &&
        write_rows(store, log->fd))
        log->end = sealed + log->live;
}
BROKEN("log/merge-spares-earlier-opens", "retain,durable", "sequence", .base = &journal_store,
       .state_size = sizeof(off_t), .start = note_the_sealed_part,
       .compact = merge_what_this_handle_wrote);
