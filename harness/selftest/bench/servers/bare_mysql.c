#include "bare.h"

#include <mysql.h>
#include <string.h>

#define UPSERT \
    "INSERT INTO " SPACE " (key_hash, value, expires_at) VALUES (?, ?, ?) ON DUPLICATE KEY UPDATE"

static const char *const sql[METHODS] = {
    [GET] = "SELECT value FROM " SPACE " WHERE key_hash = ? AND expires_at > ?",
    [SET] = UPSERT " value = VALUES(value), expires_at = VALUES(expires_at)",
    [ADD] = UPSERT " value = IF(expires_at <= ?, VALUES(value), value),"
                   " expires_at = IF(expires_at <= ?, VALUES(expires_at), expires_at)",
    [DELETE_IF] = "DELETE FROM " SPACE " WHERE key_hash = ? AND value = ?",
};

static MYSQL_STMT *statements[METHODS];

static void connect_and_prepare(const test_server *server)
{
    MYSQL *connection = mysql_init(NULL);
    mysql_real_connect(connection, NULL, "root", "", "kit", 0, server->socket, 0);
    mysql_query(connection, "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");
    for (method each = 0; each < METHODS; each++) {
        statements[each] = mysql_stmt_init(connection);
        mysql_stmt_prepare(statements[each], sql[each], strlen(sql[each]));
    }
}

static MYSQL_BIND blob(const void *data, size_t size)
{
    return (MYSQL_BIND){
        .buffer_type = MYSQL_TYPE_BLOB, .buffer = (void *)data, .buffer_length = size};
}

static bool call(method called, const cache_key *key, cache_value value)
{
    MYSQL_STMT *stmt = statements[called];
    MYSQL_BIND now = {.buffer_type = MYSQL_TYPE_LONGLONG, .buffer = &(int64_t){NOW}};
    MYSQL_BIND later = {.buffer_type = MYSQL_TYPE_LONGLONG, .buffer = &(int64_t){LATER}};
    MYSQL_BIND params[] = {blob(key, sizeof *key),
                           called == GET ? now : blob(value.data, value.size), later, now, now};
    if (mysql_stmt_bind_param(stmt, params) || mysql_stmt_execute(stmt))
        return false;
    if (called != GET)
        return mysql_stmt_affected_rows(stmt) > 0;

    char found[1024];
    MYSQL_BIND column = blob(found, sizeof found);
    return !mysql_stmt_bind_result(stmt, &column) && mysql_stmt_fetch(stmt) == 0 &&
           mysql_stmt_fetch(stmt) == MYSQL_NO_DATA;
}

const bare_client bare_mysql = {connect_and_prepare, call};
