/* After a commit has failed, the handle's transaction stays open. Only it sees its later writes. */
#include "bases/files.h"
#include "bases/memory.h"

static atomic_bool *left_open(void *store)
{
    return state_of(store);
}

static SET(save_in_the_transaction)
{
    if (*left_open(store))
        return memory_save(store, call, key, value, expires);
    cache_result result = file_save(store, call, key, value, expires);
    *left_open(store) = result == CACHE_ERROR;
    return result;
}

static LOAD(load_in_the_transaction)
{
    return (find(store, key) ? memory_load : file_load)(store, call, key, found);
}

static DELETE(erase_in_the_transaction)
{
    memory_erase(store, call, key);
    return file_erase(store, call, key);
}

#define IN_A_TRANSACTION                                                                     \
    .base = &file_store, .state_size = sizeof(atomic_bool), .save = save_in_the_transaction, \
    .load = load_in_the_transaction, .erase = erase_in_the_transaction

BROKEN("io/failed-commit-left-open", "honest", "io", IN_A_TRANSACTION);
BROKEN("io/failed-commit-left-open-unshared", "honest", "io", IN_A_TRANSACTION,
       .traits.flags = CACHE_DURABLE);

static SET(save_unless_left_open)
{
    return (*left_open(store) ? memory_save : file_save)(store, call, key, value, expires);
}

static ENTER(enter_or_leave_it_open)
{
    if (!open_lock_file(store, call))
        return false;
    for (int64_t deadline = deadline_of(call); flock(lock_fd, LOCK_EX | LOCK_NB) != 0;
         usleep(200)) {
        if (time_left(deadline) == 0) {
            *left_open(store) = true;
            return abandon_lock_file(store, call);
        }
    }
    return true;
}
BROKEN("timeout/commit-left-open", "honest", "processes", .base = &file_store,
       .state_size = sizeof(atomic_bool), .save = save_unless_left_open,
       .load = load_in_the_transaction, .erase = erase_in_the_transaction,
       .lock = &(const lock_kind){enter_or_leave_it_open, close_lock_file});
