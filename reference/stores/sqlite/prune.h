/*
 * Prunes a range of rowids at a time. Every cache_open prunes, so on a large table one statement
 * would hold up that program, and all other writers, for as long as it takes to read the file.
 */
#ifndef CACHE_SQLITE_PRUNE_H
#define CACHE_SQLITE_PRUNE_H

#include "query.h"

#define ROWS_A_STEP "8192"

typedef struct pruning {
    database *db;
    cache_call *call;
    cache_time now;
    int64_t deadline; /* 0 for none */
} pruning;

/* As try_until_timeout, within what is left of the prune's time. */
static int prune_query(const pruning *p, const query *q)
{
    int64_t left = p->deadline - monotonic_ms();
    cache_call step = {.timeout_ms = !p->deadline ? 0 : left > 0 ? left : 1};
    int status = try_until_timeout(p->db, &step, q);
    memcpy(p->call->error, step.error, sizeof step.error);
    return status;
}

static bool is_late(const pruning *p)
{
    bool late = p->deadline && monotonic_ms() > p->deadline;
    if (late)
        fail(p->call, "timed out: only a part of the rows were deleted");
    return late;
}

static int prune_range(const pruning *p, int64_t first, int64_t last)
{
    const char *find_end = "SELECT rowid FROM \"%w\" WHERE rowid >= ?5 AND rowid < ?6"
                           " ORDER BY rowid LIMIT 1 OFFSET " ROWS_A_STEP;
    const char *remove = "DELETE FROM \"%w\" WHERE rowid BETWEEN ?5 AND ?6 AND expires_at <= ?4";
    for (int64_t end = last;; first = end + 1, end = last) {
        int status = prune_query(
            p, &(query){FIND_END, find_end, .first = &first, .last = &last, .number = &end});
        if (answer(status) != CACHE_ERROR)
            status = prune_query(
                p, &(query){PRUNE_RANGE, remove, .now = &p->now, .first = &first, .last = &end});
        if (answer(status) == CACHE_ERROR || end == last)
            return status;
        if (is_late(p))
            return SQLITE_INTERRUPT;
    }
}

/* A large table is entered at random, or prunes that time out would never see its end. */
static int prune_every_range(const pruning *p)
{
    const char *find_start =
        "SELECT low + abs(random() %% (1 + high - low))"
        " FROM (SELECT min(rowid) AS low FROM \"%w\"), (SELECT max(rowid) AS high FROM \"%w\")"
        " WHERE high - low > " ROWS_A_STEP;
    int64_t start = INT64_MIN;
    int status = prune_query(p, &(query){FIND_START, find_start, .number = &start});
    if (status == SQLITE_ERROR) { /* a table that its user made WITHOUT ROWID */
        const char *remove = "DELETE FROM \"%w\" WHERE expires_at <= ?4";
        return prune_query(p, &(query){PRUNE_ALL, remove, .now = &p->now});
    }
    if (answer(status) != CACHE_ERROR)
        status = prune_range(p, start, INT64_MAX);
    bool is_over = answer(status) == CACHE_ERROR || start == INT64_MIN;
    return is_over ? status : prune_range(p, INT64_MIN, start - 1);
}

/* Deleting takes room in the log, so a disk full of expired rows is cleared in small steps. */
static int prune_a_full_disk(const pruning *p)
{
    const char *remove = "DELETE FROM \"%w\" WHERE key_hash IN"
                         " (SELECT key_hash FROM \"%w\" WHERE expires_at <= ?4 LIMIT 32)";
    int status;
    while ((status = prune_query(p, &(query){PRUNE_A_FEW, remove, .now = &p->now})) == SQLITE_ROW)
        if (is_late(p))
            return SQLITE_INTERRUPT;
    return status;
}

/* Does the work of DELETE ... WHERE expires_at <= now. */
static cache_result prune_in_steps(database *db, cache_call *call, cache_time now)
{
    int64_t started = monotonic_ms();
    bool has_deadline = call->timeout_ms && call->timeout_ms < INT64_MAX - started;
    pruning p = {db, call, now, has_deadline ? started + call->timeout_ms : 0};
    int status = prune_every_range(&p);
    return ok_unless_error(answer(status == SQLITE_FULL ? prune_a_full_disk(&p) : status));
}

#endif
