#include "bare.h"

#include <glib.h>
#include <libpq-fe.h>

#define UPSERT                                                                        \
    "INSERT INTO " SPACE " AS kept (key_hash, value, expires_at) VALUES ($1, $2, $3)" \
    " ON CONFLICT (key_hash) DO UPDATE SET value = $2, expires_at = $3"

static const struct {
    const char *name, *sql;
    int params;
} statements[METHODS] = {
    [GET] = {"get", "SELECT value FROM " SPACE " WHERE key_hash = $1 AND expires_at > $2", 2},
    [SET] = {"set", UPSERT, 3},
    [ADD] = {"add", UPSERT " WHERE kept.expires_at <= $4", 4},
    [DELETE_IF] = {"delete_if", "DELETE FROM " SPACE " WHERE key_hash = $1 AND value = $2", 2},
};

static PGconn *connection;

static void connect_and_prepare(const test_server *server)
{
    connection = PQconnectdb(server->target);
    for (method each = 0; each < METHODS; each++)
        PQclear(PQprepare(connection, statements[each].name, statements[each].sql, 0, NULL));
}

static bool call(method called, const cache_key *key, cache_value value)
{
    gint64 now = GINT64_TO_BE(NOW), later = GINT64_TO_BE(LATER);
    const char *params[] = {(const char *)key, called == GET ? (char *)&now : (char *)value.data,
                            (char *)&later, (char *)&now};
    int sizes[] = {sizeof *key, called == GET ? 8 : (int)value.size, 8, 8};
    PGresult *result =
        PQexecPrepared(connection, statements[called].name, statements[called].params, params,
                       sizes, (int[]){1, 1, 1, 1}, 1);
    bool any_row = PQcmdTuples(result)[0] == '1';
    PQclear(result);
    return any_row;
}

const bare_client bare_postgres = {connect_and_prepare, call};
