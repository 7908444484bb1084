#include "mysql_link.h"
#include "dial.h"
#include "prepared.h"
#include "sigpipe.h"
#include "target.h"

#include <dlfcn.h>
#include <errmsg.h>
#include <fcntl.h>
#include <mysql.h>
#include <mysqld_error.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum {
    STANDARD_PORT = 3306,
    ER_MYSQL_QUERY_TIMEOUT = 3024, /* MySQL's ER_STATEMENT_TIMEOUT */
    INSERTED = 1,                  /* an upsert's count of rows, which is 0 or 2 if it updated */
    TICK_US = 50 * 1000
};

typedef struct mysql_link {
    MYSQL *connection;
    char table[CACHE_SPACE_SIZE];
    unsigned long long session;
    char server_run[CACHE_ERROR_SIZE]; /* which server, since which start, numbered the session */
    size_t largest_value;
    cache_prepared *prepared;
    unsigned error; /* the number of the latest failure */
    cache_attempt *attempt;
    bool has_tls;
    cache_sigpipe_guard guard;
} mysql_link;

/* Calling the library */

/*
 * The library's own timeouts are whole seconds and fixed at connect. It does let us do its
 * waiting, but passes the hook no context. With no link at work, nothing is waited for.
 */
static _Thread_local mysql_link *at_work;

static int wait_for_socket(my_socket socket, my_bool is_read, int timeout)
{
    (void)timeout;
    if (at_work && at_work->has_tls)
        return cache_steady_ms() < at_work->attempt->deadline;
    return at_work && cache_attempt_wait(at_work->attempt, socket, is_read ? POLLIN : POLLOUT);
}

/*
 * Under TLS the library blocks inside OpenSSL, and asks to wait for a read when a write is held
 * up. So there the socket does the waiting, a tick at a time, and the hook only reads the clock.
 */
static void wait_in_ticks(mysql_link *link)
{
    struct timeval tick = {.tv_usec = TICK_US};
    setsockopt(mysql_get_socket(link->connection), SOL_SOCKET, SO_RCVTIMEO, &tick, sizeof tick);
    setsockopt(mysql_get_socket(link->connection), SOL_SOCKET, SO_SNDTIMEO, &tick, sizeof tick);
    link->has_tls = true;
}

/*
 * The library takes any old entry in this thread's queue of OpenSSL errors for a new failure.
 * NULL if it was built on something other than OpenSSL.
 */
static void (*clear_openssl_errors)(void);

static void forget_tls_errors(void)
{
    if (clear_openssl_errors)
        clear_openssl_errors();
}

/* OpenSSL's writes to a closed socket raise SIGPIPE, and the library's own do not. */
static void begin_work(mysql_link *link, cache_attempt *attempt)
{
    link->error = 0;
    link->attempt = attempt;
    at_work = attempt ? link : NULL;
    if (link->has_tls) {
        forget_tls_errors();
        link->guard = cache_sigpipe_block();
    }
}

static void end_work(mysql_link *link, bool may_have_failed)
{
    at_work = NULL;
    if (link->has_tls)
        cache_sigpipe_unblock(link->guard, may_have_failed);
    if (link->has_tls && may_have_failed)
        forget_tls_errors();
}

/* As it starts, the library has the whole process ignore SIGPIPE. */
static void start_library(void)
{
    struct sigaction hosts_choice;
    sigaction(SIGPIPE, NULL, &hosts_choice);
    mysql_library_init(0, NULL, NULL);
    sigaction(SIGPIPE, &hosts_choice, NULL);
    *(void **)&clear_openssl_errors = dlsym(RTLD_DEFAULT, "ERR_clear_error");
}

static cache_failure failure_of(unsigned error)
{
    switch (error) {
    case ER_LOCK_DEADLOCK:
    case ER_LOCK_WAIT_TIMEOUT:
    case ER_CHECKREAD:
        return CACHE_BUSY;
    case ER_STATEMENT_TIMEOUT:
    case ER_MYSQL_QUERY_TIMEOUT:
    case ER_QUERY_INTERRUPTED:
        return CACHE_CUT_SHORT;
    case ER_OPTION_PREVENTS_STATEMENT:
    case ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION:
    case ER_READ_ONLY_MODE:
    case ER_OPEN_AS_READONLY:
        return CACHE_DEMOTED;
    case ER_ACCESS_DENIED_ERROR:
    case ER_BAD_DB_ERROR:
    case ER_NO_SUCH_TABLE:
    case ER_DATA_TOO_LONG:
    case ER_DATA_OUT_OF_RANGE:
    case ER_TRUNCATED_WRONG_VALUE:
    case ER_RECORD_FILE_FULL:
    case ER_TABLEACCESS_DENIED_ERROR:
        return CACHE_REFUSED;
    default: /* many others end the session, or leave half a value in it */
        return CACHE_LOST;
    }
}

static cache_result fail(mysql_link *link, cache_attempt *attempt, unsigned error,
                         const char *message)
{
    link->error = error;
    bool cut_off = error == CR_SERVER_LOST || error == CR_SERVER_GONE_ERROR ||
                   error == CR_SSL_CONNECTION_ERROR || error == CR_CONNECTION_ERROR;
    if (cut_off && cache_steady_ms() >= attempt->deadline)
        return cache_attempt_expire(attempt);
    return cache_attempt_fail(attempt, failure_of(error), "%s (error %u)", message, error);
}

static cache_result connection_failed(mysql_link *link, cache_attempt *attempt)
{
    return fail(link, attempt, mysql_errno(link->connection), mysql_error(link->connection));
}

static cache_result statement_failed(mysql_link *link, cache_attempt *attempt, MYSQL_STMT *stmt)
{
    return fail(link, attempt, mysql_stmt_errno(stmt), mysql_stmt_error(stmt));
}

/* The connector */

static void *parse_target(cache_attempt *attempt, const char *text)
{
    return cache_target_parse(attempt, text, "mysql|mariadb", "mysql://user@host/database");
}

/* Both options are always set, because their defaults change with the library's version. */
static void choose_tls(MYSQL *connection, const cache_target *target)
{
    if (target->wants_tls)
        mysql_ssl_set(connection, target->ssl_key, target->ssl_cert, target->ssl_ca, NULL, NULL);
    my_bool verify = target->wants_tls ? 1 : 0, encrypt = verify || target->host ? 1 : 0;
    /* Despite its name, without verification this only takes TLS if the server offers it. */
    mysql_optionsv(connection, MYSQL_OPT_SSL_ENFORCE, &encrypt);
    mysql_optionsv(connection, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verify);
}

static bool log_in(MYSQL *connection, const cache_target *target, const char *address,
                   int64_t deadline)
{
    /* Left to itself, the library takes "localhost" for its built-in socket. */
    unsigned protocol = target->socket ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;
    unsigned port = target->port ? (unsigned)strtoul(target->port, NULL, 10) : STANDARD_PORT;
    mysql_optionsv(connection, MYSQL_OPT_PROTOCOL, &protocol);
    mysql_optionsv(connection, MYSQL_OPT_LOCAL_INFILE, &(unsigned){0});
    mysql_optionsv(connection, MARIADB_OPT_IO_WAIT, wait_for_socket);
    /* This one bounds its retries of a name lookup or a full backlog, which skip the hook. */
    int64_t left_ms = deadline - cache_steady_ms();
    if (left_ms < INT32_MAX / 2)
        mysql_optionsv(connection, MYSQL_OPT_CONNECT_TIMEOUT,
                       &(unsigned){left_ms > 0 ? (unsigned)left_ms / 1000 + 1 : 1});
    choose_tls(connection, target);
    /* It checks a certificate against what it was told to connect to. */
    const char *host = target->wants_tls ? target->host : address;
    /* Without CLIENT_FOUND_ROWS, a row that an upsert leaves as it was does not count. */
    return mysql_real_connect(connection, host, target->user, target->password, target->database,
                              port, target->socket, 0);
}

/*
 * Sets all that the statements count on, whatever the server's defaults are. A binary log of
 * statements refuses writes at any weaker isolation. A lock wait that times out is tried again,
 * so short ones cost nothing, and they end the work of a program that died before it could cancel.
 */
static bool override_defaults(MYSQL *connection)
{
    return !mysql_query(connection, "SET autocommit = 1, sql_mode = 'STRICT_ALL_TABLES',"
                                    " sql_safe_updates = 0, sql_big_selects = 1,"
                                    " lock_wait_timeout = 1, innodb_lock_wait_timeout = 1") &&
           !mysql_query(connection, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
}

/* The high bits of UUID_SHORT are the server's id and the time at which it started. */
static bool survey(mysql_link *link)
{
    if (mysql_query(link->connection, "SELECT @@max_allowed_packet, CONNECTION_ID(),"
                                      " CONCAT_WS(' ', UUID_SHORT() >> 24, @@port, @@hostname)"
                                      " LIMIT 1"))
        return false;
    MYSQL_RES *result = mysql_store_result(link->connection);
    MYSQL_ROW row = result ? mysql_fetch_row(result) : NULL;
    if (row && row[0] && row[1] && row[2]) {
        size_t packet = strtoul(row[0], NULL, 10);
        link->largest_value = packet < CACHE_MEDIUMBLOB_SIZE ? packet : CACHE_MEDIUMBLOB_SIZE;
        link->session = strtoull(row[1], NULL, 10);
        snprintf(link->server_run, sizeof link->server_run, "%s", row[2]);
    }
    mysql_free_result(result);
    return link->largest_value > 0;
}

static bool settle_in(mysql_link *link)
{
    fcntl(mysql_get_socket(link->connection), F_SETFD, FD_CLOEXEC);
    if (mysql_get_ssl_cipher(link->connection))
        wait_in_ticks(link);
    return override_defaults(link->connection) && survey(link);
}

static void disconnect(void *handle)
{
    mysql_link *link = handle;
    begin_work(link, NULL);
    mysql_close(link->connection);
    end_work(link, true);
    for (const cache_prepared *each = link->prepared; each; each = each->next)
        if (each->statement)
            mysql_stmt_close(each->statement);
    cache_prepared_forget_all(&link->prepared);
    free(link);
}

/* The pool connects on a thread that takes no signals. */
static void *knock(cache_attempt *attempt, const void *target, size_t index, const char *address)
{
    (void)index;
    mysql_link *link = calloc(1, sizeof *link);
    if (!link || !(link->connection = mysql_init(NULL))) {
        free(link);
        cache_attempt_fail(attempt, CACHE_REFUSED, "out of memory");
        return NULL;
    }
    link->attempt = attempt;
    at_work = link;
    bool connected =
        log_in(link->connection, target, address, attempt->deadline) && settle_in(link);
    at_work = NULL;
    if (connected)
        return link;
    connection_failed(link, attempt);
    disconnect(link);
    return NULL;
}

static void *connect_link(cache_attempt *attempt, const void *address, const char *space)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_library);
    const cache_target *target = address;
    mysql_link *link = cache_dial(attempt, &target->host, 1, knock, target);
    if (link)
        snprintf(link->table, sizeof link->table, "%s", space);
    return link;
}

static int socket_of(void *handle)
{
    const mysql_link *link = handle;
    return mysql_get_socket(link->connection);
}

static bool command(mysql_link *link, cache_attempt *attempt, const char *sql)
{
    begin_work(link, attempt);
    bool failed = mysql_query(link->connection, sql);
    end_work(link, failed);
    return !failed;
}

static bool ping(void *link, cache_attempt *attempt)
{
    return command(link, attempt, "DO 0");
}

/* The library closes a connection that timed out, so the one that kills it takes its place. */
static void *cancel(void *handle, cache_attempt *attempt, const void *target)
{
    mysql_link *late = handle;
    mysql_link *next = connect_link(attempt, target, late->table);
    /* After a restart or a failover, that number may be a stranger's. */
    bool same_server = next && strcmp(next->server_run, late->server_run) == 0;
    char kill[64];
    snprintf(kill, sizeof kill, "KILL CONNECTION %llu", late->session);
    disconnect(late);
    if (!same_server || command(next, attempt, kill) ||
        mysql_errno(next->connection) == ER_NO_SUCH_THREAD)
        return next;
    disconnect(next);
    return NULL;
}

const cache_connector cache_mysql_connector = {parse_target, connect_link, disconnect,
                                               socket_of,    ping,         cancel};

/* Statements */

size_t cache_mysql_largest_value(const void *handle)
{
    const mysql_link *link = handle;
    return link->largest_value;
}

static MYSQL_STMT *prepare(mysql_link *link, cache_attempt *attempt, const char *sql)
{
    cache_prepared *prepared = cache_prepared_find(&link->prepared, attempt, sql);
    if (!prepared || prepared->statement)
        return prepared ? prepared->statement : NULL;

    char text[CACHE_SQL_SIZE];
    if (!cache_spell_sql(attempt, text, sql, link->table))
        return NULL;
    MYSQL_STMT *stmt = mysql_stmt_init(link->connection);
    if (!stmt) {
        connection_failed(link, attempt);
        return NULL;
    }
    if (mysql_stmt_prepare(stmt, text, strlen(text))) {
        statement_failed(link, attempt, stmt);
        mysql_stmt_close(stmt);
        return NULL;
    }
    return prepared->statement = stmt;
}

/* A packet over max_allowed_packet ends the session, so a large value goes ahead in pieces. */
static bool send_ahead(MYSQL_STMT *stmt, unsigned index, cache_value value, size_t piece)
{
    for (size_t sent = 0; value.size > piece && sent < value.size; sent += piece) {
        size_t size = value.size - sent < piece ? value.size - sent : piece;
        if (mysql_stmt_send_long_data(stmt, index, (const char *)value.data + sent, size))
            return false;
    }
    return true;
}

static bool execute(const mysql_link *link, MYSQL_STMT *stmt, const cache_param *params)
{
    MYSQL_BIND binds[CACHE_MAX_PARAMS];
    int count = cache_param_count(params);
    for (int i = 0; i < count; i++) {
        const cache_param *param = &params[i];
        bool is_number = param->type == CACHE_PARAM_NUMBER;
        binds[i] = (MYSQL_BIND){
            .buffer_type = is_number ? MYSQL_TYPE_LONGLONG : MYSQL_TYPE_BLOB,
            .buffer = is_number ? (void *)&param->number : (void *)param->bytes.data,
            .buffer_length = param->bytes.size,
        };
    }
    if (mysql_stmt_bind_param(stmt, binds))
        return false;
    for (int i = 0; i < count; i++)
        if (!send_ahead(stmt, (unsigned)i, params[i].bytes, link->largest_value / 16))
            return false;
    return mysql_stmt_execute(stmt) == 0 && mysql_stmt_store_result(stmt) == 0;
}

static cache_result deliver_row(mysql_link *link, cache_attempt *attempt, MYSQL_STMT *stmt,
                                const cache_sink *sink)
{
    char small[1024];
    unsigned long size = 0;
    MYSQL_BIND column = {.buffer_type = MYSQL_TYPE_BLOB,
                         .buffer = small,
                         .buffer_length = sizeof small,
                         .length = &size};
    if (mysql_stmt_bind_result(stmt, &column) || mysql_stmt_fetch(stmt) == 1)
        return statement_failed(link, attempt, stmt);
    if (size <= sizeof small) {
        sink->take(sink->user, small, size);
        return CACHE_OK;
    }

    column.buffer = malloc(size);
    column.buffer_length = size;
    if (!column.buffer)
        return cache_attempt_fail(attempt, CACHE_REFUSED, "out of memory");
    bool fetched = mysql_stmt_fetch_column(stmt, &column, 0, 0) == 0;
    if (fetched)
        sink->take(sink->user, column.buffer, size);
    free(column.buffer);
    return fetched ? CACHE_OK : statement_failed(link, attempt, stmt);
}

/*
 * The reply has the inverted number, unless a trigger ran and left 0 or a row's id there. Those are
 * never negative, so only in their case, or a negative number's, does the session have to be asked.
 */
static cache_result deliver_number(mysql_link *link, cache_attempt *attempt, MYSQL_STMT *stmt,
                                   int64_t *number)
{
    *number = (int64_t)~mysql_stmt_insert_id(stmt);
    if (*number >= 0)
        return CACHE_OK;
    bool asked = mysql_query(link->connection, "SELECT LAST_INSERT_ID() LIMIT 1") == 0;
    MYSQL_RES *result = asked ? mysql_store_result(link->connection) : NULL;
    MYSQL_ROW row = result ? mysql_fetch_row(result) : NULL;
    if (row)
        *number = (int64_t)~strtoull(row[0], NULL, 10);
    else
        connection_failed(link, attempt);
    mysql_free_result(result);
    if (!row && attempt->failure == CACHE_BUSY)
        attempt->failure = CACHE_LOST; /* the write was made, and must not be sent again */
    return row ? CACHE_OK : CACHE_ERROR;
}

/*
 * An UPDATE does not count a row that it left as it was. Its summary does: in every language, that
 * is like "Rows matched: 1  Changed: 0  Warnings: 0".
 */
static bool matched_a_row(const mysql_link *link)
{
    const char *summary = mysql_info(link->connection);
    return summary && strtol(summary + strcspn(summary, "0123456789"), NULL, 10) > 0;
}

static cache_result run(mysql_link *link, cache_attempt *attempt, const cache_statement *statement)
{
    for (int i = 0; i < CACHE_MAX_PARAMS; i++)
        if (statement->params[i].bytes.size > link->largest_value)
            return cache_attempt_fail(attempt, CACHE_REFUSED, "a value may have at most %zu bytes",
                                      link->largest_value);
    MYSQL_STMT *stmt = prepare(link, attempt, statement->sql);
    if (!stmt)
        return CACHE_ERROR;
    if (!execute(link, stmt, statement->params))
        return statement_failed(link, attempt, stmt);
    if (statement->number && mysql_stmt_affected_rows(stmt) != INSERTED)
        return deliver_number(link, attempt, stmt, statement->number);
    if (strncmp(statement->sql, "UPDATE", strlen("UPDATE")) == 0 && matched_a_row(link))
        return CACHE_OK;
    if (mysql_stmt_field_count(stmt) == 0)
        return mysql_stmt_affected_rows(stmt) > 0 ? CACHE_OK : CACHE_NO;

    cache_result result = mysql_stmt_num_rows(stmt) > 0 ? CACHE_OK : CACHE_NO;
    if (result == CACHE_OK && statement->sink)
        result = deliver_row(link, attempt, stmt, statement->sink);
    mysql_stmt_free_result(stmt);
    return result;
}

cache_result cache_mysql_execute(void *handle, cache_attempt *attempt, const void *request)
{
    mysql_link *link = handle;
    const cache_statement *statement = request;
    begin_work(link, attempt);
    cache_result result = run(link, attempt, statement);
    if (statement->if_no_table && link->error == ER_NO_SUCH_TABLE)
        result = run(link, attempt, &(cache_statement){.sql = statement->if_no_table});
    end_work(link, result == CACHE_ERROR);
    return result;
}
