#include "mysql_link.h"
#include "target.h"

#include <errmsg.h>
#include <fcntl.h>
#include <mysql.h>
#include <mysqld_error.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum {
    STANDARD_PORT = 3306,
    TICK_US = 50 * 1000
};

typedef struct mysql_link {
    MYSQL *connection;
    const char *table;
    size_t largest_value;
    const char *prepared[CACHE_MAX_STATEMENTS];
    MYSQL_STMT *statements[CACHE_MAX_STATEMENTS];
    unsigned error; /* the number of the latest failure */
    cache_attempt *attempt;
    bool ticking;
} mysql_link;

/*
 * The library's own timeouts are whole seconds and fixed at connect. It does let us do its
 * waiting, but passes the hook no context. With no link at work, nothing is waited for.
 */
static _Thread_local mysql_link *at_work;

static int wait_for_socket(my_socket socket, my_bool is_read, int timeout)
{
    (void)timeout;
    if (at_work && at_work->ticking)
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
    link->ticking = true;
}

static cache_failure failure_of(unsigned error)
{
    switch (error) {
    case ER_LOCK_DEADLOCK:
    case ER_LOCK_WAIT_TIMEOUT:
    case ER_CHECKREAD:
        return CACHE_BUSY;
    case ER_NO_SUCH_TABLE:
    case ER_DATA_TOO_LONG:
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
                   error == CR_SSL_CONNECTION_ERROR;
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

static void *parse_target(cache_attempt *attempt, const char *text)
{
    return cache_target_parse(attempt, text, "mysql|mariadb", "mysql://user@host/database");
}

static bool log_in(MYSQL *connection, const cache_target *target, int64_t timeout_ms)
{
    /* Left to itself, the library takes "localhost" for its built-in socket. */
    unsigned protocol = target->socket ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;
    unsigned port = target->port ? (unsigned)strtoul(target->port, NULL, 10) : STANDARD_PORT;
    mysql_optionsv(connection, MYSQL_OPT_PROTOCOL, &protocol);
    mysql_optionsv(connection, MYSQL_OPT_LOCAL_INFILE, &(unsigned){0});
    mysql_optionsv(connection, MARIADB_OPT_IO_WAIT, wait_for_socket);
    /* This one bounds its retries of a name lookup or a full backlog, which skip the hook. */
    if (timeout_ms > 0 && timeout_ms < INT32_MAX / 2)
        mysql_optionsv(connection, MYSQL_OPT_CONNECT_TIMEOUT,
                       &(unsigned){(unsigned)(timeout_ms + 999) / 1000});
    if (target->ssl_ca || target->ssl_cert || target->ssl_key) {
        mysql_ssl_set(connection, target->ssl_key, target->ssl_cert, target->ssl_ca, NULL, NULL);
        mysql_optionsv(connection, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &(my_bool){1});
    }
    /* Without CLIENT_FOUND_ROWS, a row that an upsert leaves as it was does not count. */
    return mysql_real_connect(connection, target->host, target->user, target->password,
                              target->database, port, target->socket, 0);
}

/* Sets all that the statements count on, whatever the server's defaults are. */
static bool settle_in(mysql_link *link)
{
    MYSQL *connection = link->connection;
    fcntl(mysql_get_socket(connection), F_SETFD, FD_CLOEXEC);
    if (mysql_get_ssl_cipher(connection))
        wait_in_ticks(link);
    if (mysql_query(connection, "SET autocommit = 1, sql_mode = 'STRICT_ALL_TABLES'") ||
        mysql_query(connection, "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED") ||
        mysql_query(connection, "SELECT @@max_allowed_packet"))
        return false;
    MYSQL_RES *result = mysql_store_result(connection);
    MYSQL_ROW row = result ? mysql_fetch_row(result) : NULL;
    size_t packet = row && row[0] ? strtoul(row[0], NULL, 10) : 0;
    link->largest_value = packet < CACHE_MEDIUMBLOB_SIZE ? packet : CACHE_MEDIUMBLOB_SIZE;
    mysql_free_result(result);
    return packet > 0;
}

static void disconnect(void *handle)
{
    mysql_link *link = handle;
    mysql_close(link->connection);
    for (int i = 0; link->prepared[i]; i++)
        mysql_stmt_close(link->statements[i]);
    free(link);
}

static void *connect_link(cache_attempt *attempt, const void *target, const char *space)
{
    mysql_link *link = calloc(1, sizeof *link);
    if (!link || !(link->connection = mysql_init(NULL))) {
        free(link);
        cache_attempt_fail(attempt, CACHE_REFUSED, "out of memory");
        return NULL;
    }
    link->table = space;
    link->attempt = attempt;
    at_work = link;
    bool connected = log_in(link->connection, target, attempt->call->timeout_ms) && settle_in(link);
    at_work = NULL;
    if (connected)
        return link;
    connection_failed(link, attempt);
    disconnect(link);
    return NULL;
}

static int socket_of(void *handle)
{
    const mysql_link *link = handle;
    return mysql_get_socket(link->connection);
}

const cache_connector cache_mysql_connector = {parse_target, connect_link, disconnect, socket_of};

size_t cache_mysql_largest_value(const void *handle)
{
    const mysql_link *link = handle;
    return link->largest_value;
}

static MYSQL_STMT *prepare(mysql_link *link, cache_attempt *attempt, const char *sql)
{
    int place = cache_statement_place(link->prepared, sql);
    if (link->prepared[place])
        return link->statements[place];

    MYSQL_STMT *stmt = mysql_stmt_init(link->connection);
    if (!stmt) {
        connection_failed(link, attempt);
        return NULL;
    }
    char text[CACHE_SQL_SIZE];
    snprintf(text, sizeof text, sql, link->table);
    if (mysql_stmt_prepare(stmt, text, strlen(text))) {
        statement_failed(link, attempt, stmt);
        mysql_stmt_close(stmt);
        return NULL;
    }
    link->prepared[place] = sql;
    return link->statements[place] = stmt;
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
    unsigned count = 0;
    for (const cache_param *param = params; param->type != CACHE_PARAM_END; param++) {
        bool is_time = param->type == CACHE_PARAM_TIME;
        binds[count++] = (MYSQL_BIND){
            .buffer_type = is_time ? MYSQL_TYPE_LONGLONG : MYSQL_TYPE_BLOB,
            .buffer = is_time ? (void *)&param->time : (void *)param->bytes.data,
            .buffer_length = param->bytes.size,
        };
    }
    if (mysql_stmt_bind_param(stmt, binds))
        return false;
    for (unsigned i = 0; i < count; i++)
        if (!send_ahead(stmt, i, params[i].bytes, link->largest_value / 16))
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

static cache_result run(mysql_link *link, cache_attempt *attempt, const cache_statement *statement)
{
    for (const cache_param *param = statement->params; param->type != CACHE_PARAM_END; param++)
        if (param->bytes.size > link->largest_value)
            return cache_attempt_fail(attempt, CACHE_REFUSED, "a value may have at most %zu bytes",
                                      link->largest_value);
    MYSQL_STMT *stmt = prepare(link, attempt, statement->sql);
    if (!stmt)
        return CACHE_ERROR;
    if (!execute(link, stmt, statement->params))
        return statement_failed(link, attempt, stmt);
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
    link->error = 0;
    link->attempt = attempt;
    at_work = link;
    cache_result result = run(link, attempt, statement);
    if (statement->if_no_table && link->error == ER_NO_SUCH_TABLE)
        result = run(link, attempt, &(cache_statement){.sql = statement->if_no_table});
    at_work = NULL;
    return result;
}
