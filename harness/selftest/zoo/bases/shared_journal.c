#include "bases/shared_journal.h"

static int *lock_file_of(void *store)
{
    return state_of(store);
}

static START(attach_to_the_lock)
{
    handle_of(store)->medium = allocate(sizeof(journal));
    journal_of(store)->fd = -1;
    *lock_file_of(store) = open_file(path_in(store, "lock").text, O_RDWR | O_CREAT);
    return *lock_file_of(store) >= 0 ? CACHE_OK : fail_errno(call, "open the lock");
}

static void detach_from_the_lock(void *store)
{
    journal_detach(store);
    if (*lock_file_of(store) >= 0)
        close(*lock_file_of(store));
}

bool flock_the_log(void *store, int operation)
{
    return TEMP_FAILURE_RETRY(flock(*lock_file_of(store), operation)) == 0;
}

bool lock_the_log(ON_STORE)
{
    mutex_enter(store, call, WRITING);
    if (flock_the_log(store, LOCK_EX))
        return true;
    fail_errno(call, "flock");
    mutex_leave(store);
    return false;
}

void unlock_the_log(void *store)
{
    flock_the_log(store, LOCK_UN);
    mutex_leave(store);
}

START(catch_up)
{
    const journal *log = journal_of(store);
    struct stat ours, named;
    if (log->fd >= 0 && fstat(log->fd, &ours) == 0 &&
        stat(path_in(store, "log").text, &named) == 0 && ours.st_ino == named.st_ino &&
        named.st_size == log->end) {
        journal_of(store)->torn = false;
        return CACHE_OK;
    }
    journal_detach(store);
    free(handle_of(store)->medium);
    table_clear(rows_of(store));
    return journal_attach(store, call);
}

static ENTER(lock_and_catch_up)
{
    if (!lock_the_log(store, call))
        return false;
    if (catch_up(store, call) == CACHE_OK)
        return true;
    unlock_the_log(store);
    return false;
}

const specimen shared_journal_store = {
    .base = &journal_store,
    .traits.flags = CACHE_SHARED | CACHE_DURABLE,
    .state_size = sizeof(int),
    .attach = attach_to_the_lock,
    .detach = detach_from_the_lock,
    .lock = &(const lock_kind){lock_and_catch_up, unlock_the_log},
};
