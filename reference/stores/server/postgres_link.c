#include "postgres_link.h"
#include "errand.h"
#include "postgres_connect.h"
#include "prepared.h"
#include "target.h"

#include <endian.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BYTEA_OID = 17,
    BIGINT_OID = 20,
    BINARY = 1,
    CANCEL_AGAIN_MS = 250,
    LARGEST_PARAM = 500 * 1000 * 1000 /* well within what the server can send back */
};

typedef struct postgres_link {
    PGconn *connection;
    char table[CACHE_SPACE_SIZE];
    bool has_own_session; /* a pooler may give each statement another */
    cache_prepared *prepared;
    char state[6]; /* the SQLSTATE of the latest failure */
} postgres_link;

/* Asking, and hearing the answer */

static bool lost(cache_attempt *attempt, const PGconn *connection)
{
    cache_attempt_fail(attempt, CACHE_LOST, "%s", PQerrorMessage(connection));
    return false;
}

/* Sends what is queued and reads until a result can be taken without blocking. */
static bool await_result(cache_attempt *attempt, PGconn *connection)
{
    for (;;) {
        int unsent = PQflush(connection);
        if (unsent < 0)
            return lost(attempt, connection);
        if (!unsent && !PQisBusy(connection))
            return true;
        if (!cache_attempt_wait(attempt, PQsocket(connection), unsent ? POLLIN | POLLOUT : POLLIN))
            return false;
        if (!PQconsumeInput(connection))
            return lost(attempt, connection);
    }
}

static void fail_with(postgres_link *link, cache_attempt *attempt, const PGresult *result)
{
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    if (!state || !message || PQstatus(link->connection) != CONNECTION_OK) {
        lost(attempt, link->connection);
        return;
    }
    cache_failure failure = CACHE_REFUSED;
    if (CACHE_IS_AMONG(state, "40001", "40P01",
                       "55P03")) /* serialization, deadlock, lock timeout */
        failure = CACHE_BUSY;
    if (CACHE_IS_AMONG(state, "57014")) /* statement_timeout */
        failure = CACHE_CUT_SHORT;
    if (CACHE_IS_AMONG(state, "25006")) /* read only */
        failure = CACHE_DEMOTED;
    snprintf(link->state, sizeof link->state, "%s", state);
    cache_attempt_fail(attempt, failure, "%s (SQLSTATE %s)", message, state);
}

/* Returns the result of what was just sent, or fails the attempt and returns NULL. */
static PGresult *collect(postgres_link *link, cache_attempt *attempt, bool sent)
{
    PGresult *last = NULL;
    link->state[0] = '\0';
    /* The commit comes after the statement's own result and may fail, so the last one counts. */
    bool alive = sent || lost(attempt, link->connection);
    while (alive && (alive = await_result(attempt, link->connection))) {
        PGresult *next = PQgetResult(link->connection);
        if (!next)
            break;
        PQclear(last);
        last = next;
    }
    ExecStatusType status = PQresultStatus(last);
    if (alive && (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK))
        return last;
    if (alive)
        fail_with(link, attempt, last);
    PQclear(last);
    return NULL;
}

/* For a request whose result says nothing. */
static bool complete(postgres_link *link, cache_attempt *attempt, bool sent)
{
    PGresult *result = collect(link, attempt, sent);
    bool succeeded = result;
    PQclear(result);
    return succeeded;
}

/* The connector */

/* A pooler announces a process id of its own making, since it has no one backend to name. */
static bool settle_in(postgres_link *link, cache_attempt *attempt)
{
    PGconn *connection = link->connection;
    PGresult *pid = collect(link, attempt, PQsendQuery(connection, "SELECT pg_backend_pid()"));
    if (!pid)
        return false;
    link->has_own_session =
        PQntuples(pid) == 1 && strtol(PQgetvalue(pid, 0, 0), NULL, 10) == PQbackendPID(connection);
    PQclear(pid);

    /* This ends the work of a program that died before it could cancel. Windows refuses it. */
    static const char watch[] = "SET client_connection_check_interval = '1s'";
    return !link->has_own_session || PQserverVersion(connection) < 140000 ||
           complete(link, attempt, PQsendQuery(connection, watch)) ||
           attempt->failure == CACHE_REFUSED;
}

static void disconnect(void *handle)
{
    postgres_link *link = handle;
    PQfinish(link->connection);
    cache_prepared_forget_all(&link->prepared);
    free(link);
}

static void *connect_link(cache_attempt *attempt, const void *conninfo, const char *space)
{
    postgres_link *link = calloc(1, sizeof *link);
    if (!link) {
        cache_attempt_fail(attempt, CACHE_REFUSED, "out of memory");
        return NULL;
    }
    snprintf(link->table, sizeof link->table, "%s", space);
    link->connection = cache_postgres_connect(attempt, conninfo);
    if (link->connection && settle_in(link, attempt))
        return link;
    disconnect(link);
    return NULL;
}

static int socket_of(void *handle)
{
    const postgres_link *link = handle;
    return PQsocket(link->connection);
}

static bool ping(void *handle, cache_attempt *attempt)
{
    postgres_link *link = handle;
    return complete(link, attempt, PQsendQuery(link->connection, "SELECT 1"));
}

static void send_cancel(void *request)
{
    char error[CACHE_ERROR_SIZE];
    PQcancel(request, error, sizeof error);
}

static void free_cancel(void *request)
{
    PQfreeCancel(request);
}

/* PQcancel blocks until the server has acted, so it can hit no later statement. */
static bool request_cancel(PGconn *connection, int64_t deadline)
{
    PGcancel *request = PQgetCancel(connection);
    if (!request || !cache_errand_run(send_cancel, free_cancel, request, deadline))
        return false;
    PQfreeCancel(request);
    return true;
}

/* A request that overtakes its statement, in the network or a pooler's queue, does nothing. */
static void *cancel(void *handle, cache_attempt *attempt, const void *conninfo)
{
    (void)conninfo;
    postgres_link *link = handle;
    while (cache_steady_ms() < attempt->deadline &&
           request_cancel(link->connection, attempt->deadline)) {
        cache_attempt drain = cache_attempt_within(attempt, CANCEL_AGAIN_MS);
        if (complete(link, &drain, true) || drain.failure == CACHE_CUT_SHORT)
            return link;
        if (drain.failure != CACHE_LATE)
            break;
    }
    disconnect(link);
    return NULL;
}

const cache_connector cache_postgres_connector = {
    cache_postgres_parse, connect_link, disconnect, socket_of, ping, cancel};

/* Statements */

typedef struct bound_params {
    int count;
    Oid types[CACHE_MAX_PARAMS];
    const char *values[CACHE_MAX_PARAMS];
    int sizes[CACHE_MAX_PARAMS];
    int formats[CACHE_MAX_PARAMS];
    uint64_t numbers[CACHE_MAX_PARAMS];
} bound_params;

static bool bind_params(bound_params *bound, const cache_param *params)
{
    bound->count = cache_param_count(params);
    for (int i = 0; i < bound->count; i++) {
        if (params[i].bytes.size > LARGEST_PARAM)
            return false;
        bool is_number = params[i].type == CACHE_PARAM_NUMBER;
        bound->numbers[i] = htobe64((uint64_t)params[i].number);
        bound->types[i] = is_number ? BIGINT_OID : BYTEA_OID;
        bound->values[i] =
            is_number ? (char *)&bound->numbers[i] : (const char *)params[i].bytes.data;
        bound->sizes[i] = (int)(is_number ? sizeof bound->numbers[i] : params[i].bytes.size);
        bound->formats[i] = BINARY;
    }
    return true;
}

static PGresult *run_prepared(postgres_link *link, cache_attempt *attempt, const char *sql,
                              const bound_params *bound)
{
    cache_prepared *prepared = cache_prepared_find(&link->prepared, attempt, sql);
    if (!prepared)
        return NULL;
    if (!*prepared->name) {
        char name[sizeof prepared->name], text[CACHE_SQL_SIZE];
        snprintf(name, sizeof name, "s%d", prepared->number);
        if (!cache_spell_sql(attempt, text, sql, link->table))
            return NULL;
        bool sent = PQsendPrepare(link->connection, name, text, bound->count, bound->types);
        /* It is a duplicate if an earlier try worked after its deadline. */
        if (!complete(link, attempt, sent) && !CACHE_IS_AMONG(link->state, "42P05"))
            return NULL;
        memcpy(prepared->name, name, sizeof name);
    }
    return collect(link, attempt,
                   PQsendQueryPrepared(link->connection, prepared->name, bound->count,
                                       bound->values, bound->sizes, bound->formats, BINARY));
}

static PGresult *run(postgres_link *link, cache_attempt *attempt, const char *sql,
                     const bound_params *bound)
{
    if (link->has_own_session)
        return run_prepared(link, attempt, sql, bound);
    char text[CACHE_SQL_SIZE];
    if (!cache_spell_sql(attempt, text, sql, link->table))
        return NULL;
    return collect(link, attempt,
                   PQsendQueryParams(link->connection, text, bound->count, bound->types,
                                     bound->values, bound->sizes, bound->formats, BINARY));
}

cache_result cache_postgres_execute(void *handle, cache_attempt *attempt, const void *request)
{
    postgres_link *link = handle;
    const cache_statement *statement = request;
    bound_params bound = {0};
    if (!bind_params(&bound, statement->params))
        return cache_attempt_fail(attempt, CACHE_REFUSED, "a value may have at most %d bytes",
                                  LARGEST_PARAM);

    PGresult *result = run(link, attempt, statement->sql, &bound);
    if (!result && statement->if_no_table && CACHE_IS_AMONG(link->state, "42P01")) {
        result = run(link, attempt, statement->if_no_table, &bound);
        /* Even with IF NOT EXISTS, the loser of a race to create it meets a duplicate. */
        if (!result && CACHE_IS_AMONG(link->state, "23505", "42P07", "42710"))
            result = run(link, attempt, statement->if_no_table, &bound);
    }
    if (!result)
        return CACHE_ERROR;

    bool any_row = strtol(PQcmdTuples(result), NULL, 10) > 0;
    if (any_row && statement->sink)
        statement->sink->take(statement->sink->user, PQgetvalue(result, 0, 0),
                              (size_t)PQgetlength(result, 0, 0));
    if (any_row && statement->number) {
        uint64_t big_endian;
        memcpy(&big_endian, PQgetvalue(result, 0, 0), sizeof big_endian);
        *statement->number = (int64_t)be64toh(big_endian);
    }
    PQclear(result);
    return any_row ? CACHE_OK : CACHE_NO;
}
