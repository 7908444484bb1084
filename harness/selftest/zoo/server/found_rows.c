/* The connection counts rows found, not rows changed, so a losing add says yes. Breaks: add. */
#include <cachetest/stores.h>

#include <mysql.h>

__typeof__(mysql_real_connect) __real_mysql_real_connect, __wrap_mysql_real_connect;

MYSQL *__wrap_mysql_real_connect(MYSQL *connection, const char *host, const char *user,
                                 const char *password, const char *database, unsigned port,
                                 const char *socket, unsigned long flags)
{
    return __real_mysql_real_connect(connection, host, user, password, database, port, socket,
                                     flags | CLIENT_FOUND_ROWS);
}

CACHE_STORE_EXPORT(cache_mysql_driver)
