/*
 * Keeps connections out of a forked child. SQLite notes in memory which file locks the process
 * holds. A child inherits the notes but not the locks, so even a new connection there would take
 * none, and another process could delete the log from under it.
 *
 * So every connection is closed before a fork, and the handle's next call makes a new one.
 */
#ifndef CACHE_SQLITE_FORKS_H
#define CACHE_SQLITE_FORKS_H

#include "connection.h"

#include <stdatomic.h>

static struct {
    pthread_mutex_t lock; /* taken before any handle's */
    LIST_HEAD(, database) handles;
    pid_t pid; /* of the process that made their connections */
    atomic_bool forking;
} process = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void before_fork(void)
{
    pthread_mutex_lock(&process.lock);
    process.forking = true;
    for (database *db = LIST_FIRST(&process.handles); db; db = LIST_NEXT(db, in_process)) {
        pthread_mutex_lock(&db->lock);
        disconnect(db);
    }
}

static void after_fork(void)
{
    for (database *db = LIST_FIRST(&process.handles); db; db = LIST_NEXT(db, in_process))
        pthread_mutex_unlock(&db->lock);
    process.pid = getpid();
    process.forking = false;
    pthread_mutex_unlock(&process.lock);
}

/* At load, so that the program's own fork handlers run outside these and may call the store. */
__attribute__((constructor)) static void watch_for_forks(void)
{
    pthread_atfork(before_fork, after_fork, after_fork);
}

/* False in a child that was made behind the handlers' back while a handle was open. */
static bool enrol(database *db)
{
    pthread_mutex_lock(&process.lock);
    bool safe = LIST_EMPTY(&process.handles) || process.pid == getpid();
    if (safe) {
        process.pid = getpid();
        LIST_INSERT_HEAD(&process.handles, db, in_process);
    }
    pthread_mutex_unlock(&process.lock);
    return safe;
}

static void withdraw(database *db)
{
    pthread_mutex_lock(&process.lock);
    LIST_REMOVE(db, in_process);
    pthread_mutex_unlock(&process.lock);
}

/* A fork goes first: a mutex is not fair, and a busy handle could keep it waiting for long. */
static void lock_handle(database *db)
{
    if (process.forking) {
        pthread_mutex_lock(&process.lock);
        pthread_mutex_unlock(&process.lock);
    }
    pthread_mutex_lock(&db->lock);
}

static void unlock_handle(database *db)
{
    pthread_mutex_unlock(&db->lock);
}

#endif
