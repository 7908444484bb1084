/* Makes a plug-in of the mysql store, with RIGHT in its SQL replaced by WRONG. */
#include <cachetest/stores.h>

#include <glib.h>
#include <mysql.h>

__typeof__(mysql_stmt_prepare) __real_mysql_stmt_prepare, __wrap_mysql_stmt_prepare;

int __wrap_mysql_stmt_prepare(MYSQL_STMT *stmt, const char *sql, unsigned long size)
{
    g_autoptr(GString) text = g_string_new_len(sql, (gssize)size);
    g_string_replace(text, RIGHT, WRONG, 1);
    return __real_mysql_stmt_prepare(stmt, text->str, text->len);
}

CACHE_STORE_EXPORT(cache_mysql_driver)
