#include "postgres_link.h"
#include "target.h"

#include <endian.h>
#include <libpq-fe.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BYTEA_OID = 17,
    BIGINT_OID = 20,
    BINARY = 1,
    LARGEST_PARAM = 500 * 1000 * 1000 /* well within what the server can send back */
};

typedef struct postgres_link {
    PGconn *connection;
    const char *table;
    const char *prepared[CACHE_MAX_STATEMENTS];
    char state[6]; /* the SQLSTATE of the latest failure */
} postgres_link;

static bool is_among(const char *word, const char *const *list)
{
    while (*list && strcmp(word, *list) != 0)
        list++;
    return *list;
}
#define IS_AMONG(word, ...) is_among(word, (const char *const[]){__VA_ARGS__, NULL})

/* For an empty entry in a list of hosts, libpq would use its built-in address. */
static bool names_every_host(const char *list)
{
    return *list && *list != ',' && list[strlen(list) - 1] != ',' && !strstr(list, ",,");
}

static const char *find_problem(const PQconninfoOption *options)
{
    bool has_address = false;
    for (const PQconninfoOption *option = options; option->keyword; option++) {
        const char *name = option->keyword, *value = option->val;
        if (!value || IS_AMONG(name, "password", "sslpassword"))
            continue;
        if (cache_setting_ran_on(value))
            return CACHE_SETTING_RAN_ON;
        if (IS_AMONG(name, "port") && value[strspn(value, "0123456789, ")])
            return "the port is not a number";
        has_address |= IS_AMONG(name, "host", "hostaddr") && names_every_host(value);
    }
    return has_address ? NULL : "it names no host, and there is no default";
}

/* An empty setting, unlike an absent one, keeps PGHOSTADDR and its like from choosing a server. */
static char *spell_out(const PQconninfoOption *options)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    for (const PQconninfoOption *option = options; option->keyword; option++) {
        if (!option->val && !IS_AMONG(option->keyword, "host", "hostaddr", "port", "dbname"))
            continue;
        fprintf(out, "%s='", option->keyword);
        for (const char *next = option->val; next && *next; next++)
            fprintf(out, strchr("'\\", *next) ? "\\%c" : "%c", *next);
        fputs("' ", out);
    }
    fclose(out);
    return text;
}

static void *parse_target(cache_attempt *attempt, const char *target)
{
    char *text = cache_target_trim(target);
    /* libpq's own complaint would quote the target, password and all. */
    PQconninfoOption *options = text ? PQconninfoParse(text, NULL) : NULL;
    const char *problem = "libpq takes it neither as a URL nor as key=value pairs";
    if (options && strncmp(text + strcspn(text, ":="), "://", 3) == 0 &&
        cache_url_is_ambiguous(text))
        problem = CACHE_AMBIGUOUS_URL;
    else if (options)
        problem = find_problem(options);

    char *conninfo = problem ? NULL : spell_out(options);
    if (!conninfo)
        cache_attempt_fail(attempt, CACHE_REFUSED,
                           "bad target: %s (example: postgresql://user@host/database)",
                           problem ? problem : "out of memory");
    PQconninfoFree(options);
    free(text);
    return conninfo;
}

static bool lost(cache_attempt *attempt, const PGconn *connection)
{
    cache_attempt_fail(attempt, CACHE_LOST, "%s", PQerrorMessage(connection));
    return false;
}

static void ignore_notice(void *user, const char *notice)
{
    (void)user, (void)notice;
}

static bool finish_connecting(cache_attempt *attempt, PGconn *connection)
{
    PostgresPollingStatusType step = PGRES_POLLING_WRITING;
    while (step != PGRES_POLLING_OK) {
        if (PQstatus(connection) == CONNECTION_BAD)
            return lost(attempt, connection);
        short events = step == PGRES_POLLING_READING ? POLLIN : POLLOUT;
        if (!cache_attempt_wait(attempt, PQsocket(connection), events))
            return false;
        step = PQconnectPoll(connection);
    }
    return PQsetnonblocking(connection, 1) == 0 || lost(attempt, connection);
}

static void disconnect(void *handle)
{
    postgres_link *link = handle;
    PQfinish(link->connection);
    free(link);
}

static void *connect_link(cache_attempt *attempt, const void *conninfo, const char *space)
{
    postgres_link *link = malloc(sizeof *link);
    if (!link) {
        cache_attempt_fail(attempt, CACHE_REFUSED, "out of memory");
        return NULL;
    }
    *link = (postgres_link){.connection = PQconnectStart(conninfo), .table = space};
    PQsetNoticeProcessor(link->connection, ignore_notice, NULL);
    if (finish_connecting(attempt, link->connection))
        return link;
    disconnect(link);
    return NULL;
}

static int socket_of(void *handle)
{
    const postgres_link *link = handle;
    return PQsocket(link->connection);
}

const cache_connector cache_postgres_connector = {parse_target, connect_link, disconnect,
                                                  socket_of};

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
    if (IS_AMONG(state, "40001", "40P01", "55P03")) /* serialization, deadlock, lock timeout */
        failure = CACHE_BUSY;
    if (IS_AMONG(state, "25006")) /* read only: after a failover, a new link finds the primary */
        failure = CACHE_LOST;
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

typedef struct bound_params {
    int count;
    Oid types[CACHE_MAX_PARAMS];
    const char *values[CACHE_MAX_PARAMS];
    int sizes[CACHE_MAX_PARAMS];
    int formats[CACHE_MAX_PARAMS];
    uint64_t times[CACHE_MAX_PARAMS];
} bound_params;

static bool bind_params(bound_params *bound, const cache_param *params)
{
    for (int i = 0; params[i].type != CACHE_PARAM_END; bound->count = ++i) {
        if (params[i].bytes.size > LARGEST_PARAM)
            return false;
        bool is_time = params[i].type == CACHE_PARAM_TIME;
        bound->times[i] = htobe64((uint64_t)params[i].time);
        bound->types[i] = is_time ? BIGINT_OID : BYTEA_OID;
        bound->values[i] = is_time ? (char *)&bound->times[i] : (const char *)params[i].bytes.data;
        bound->sizes[i] = (int)(is_time ? sizeof bound->times[i] : params[i].bytes.size);
        bound->formats[i] = BINARY;
    }
    return true;
}

static PGresult *run(postgres_link *link, cache_attempt *attempt, const char *sql,
                     const bound_params *bound)
{
    int place = cache_statement_place(link->prepared, sql);
    char name[] = {(char)('a' + place), '\0'};
    if (!link->prepared[place]) {
        char text[CACHE_SQL_SIZE];
        snprintf(text, sizeof text, sql, link->table);
        PGresult *prepared = collect(
            link, attempt, PQsendPrepare(link->connection, name, text, bound->count, bound->types));
        if (!prepared)
            return NULL;
        PQclear(prepared);
        link->prepared[place] = sql;
    }
    return collect(link, attempt,
                   PQsendQueryPrepared(link->connection, name, bound->count, bound->values,
                                       bound->sizes, bound->formats, BINARY));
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
    if (!result && statement->if_no_table && IS_AMONG(link->state, "42P01")) {
        result = run(link, attempt, statement->if_no_table, &bound);
        /* Even with IF NOT EXISTS, the loser of a race to create it meets a duplicate. */
        if (!result && IS_AMONG(link->state, "23505", "42P07", "42710"))
            result = run(link, attempt, statement->if_no_table, &bound);
    }
    if (!result)
        return CACHE_ERROR;

    bool any_row = strtol(PQcmdTuples(result), NULL, 10) > 0;
    if (any_row && statement->sink)
        statement->sink->take(statement->sink->user, PQgetvalue(result, 0, 0),
                              (size_t)PQgetlength(result, 0, 0));
    PQclear(result);
    return any_row ? CACHE_OK : CACHE_NO;
}
