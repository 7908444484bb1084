/* Reopening: what a durable store loses by a close. */
#include "bases/journal.h"

#define LOST(name, ...) \
    BROKEN("reopen/" name, "durable", "sequence", .base = &journal_store, __VA_ARGS__)

static SET(save_logging_no_deadline)
{
    cache_result result = journal_append(store, call, key, value, INT64_MAX);
    return result == CACHE_OK ? memory_save(store, call, key, value, expires) : result;
}
LOST("deadlines-lost", .save = save_logging_no_deadline);

static START(round_deadlines)
{
    for (row *each = NULL; (each = table_next(rows_of(store), each));)
        each->expires -= each->expires % SECOND;
    return CACHE_OK;
}
LOST("deadlines-in-whole-seconds", .start = round_deadlines);

static START(wrap_deadlines)
{
    for (row *each = NULL; (each = table_next(rows_of(store), each));)
        each->expires = (int32_t)(each->expires / SECOND) * SECOND + each->expires % SECOND;
    return CACHE_OK;
}
LOST("deadlines-in-32-bits", .start = wrap_deadlines);
LOST("deletes-lost", .erase = memory_erase);
BROKEN("reopen/prunes-lost", "durable,prune", "sequence", .base = &journal_store,
       .sweep = memory_sweep);

static ADD(add_in_memory_alone)
{
    LOCKED(WRITING);
    return find_live(store, key, now) ? CACHE_NO : memory_save(store, call, key, value, expires);
}
LOST("locks-lost", .add = add_in_memory_alone);

static DELETE_IF(delete_if_in_memory_alone)
{
    LOCKED(WRITING);
    return holds(store, call, key, value) == CACHE_OK ? memory_erase(store, call, key) : CACHE_NO;
}
LOST("releases-lost", .delete_if = delete_if_in_memory_alone);

static START(take_empty_values_for_tombstones)
{
    REMOVE_WHERE(rows_of(store), each->value.size == 0);
    return CACHE_OK;
}
LOST("empty-values-lost", .start = take_empty_values_for_tombstones);

static START(skip_what_overflows_the_buffer)
{
    REMOVE_WHERE(rows_of(store), each->value.size > 65536);
    return CACHE_OK;
}
LOST("large-values-lost", .start = skip_what_overflows_the_buffer);

static SET(save_logging_only_new_values)
{
    bool same = holds(store, call, key, value) == CACHE_OK;
    return (same ? memory_save : journal_save)(store, call, key, value, expires);
}
LOST("renewals-lost", .save = save_logging_only_new_values);

/* What it has read is still in memory, so the loss shows only at the open after this one. */
static START(empty_the_log_once_read)
{
    *journal_of(store) = (journal){.fd = journal_of(store)->fd, .torn = true};
    return CACHE_OK;
}
LOST("lost-at-the-second-reopening", .start = empty_the_log_once_read);
