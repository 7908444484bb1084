#include "server.h"

#include <glib.h>

static const test_server kinds[] = {
    {"postgres", &cache_postgres_driver, .socket = "%s/.s.PGSQL.5432",
     .loopback_url = "postgresql://kit@127.0.0.1:%d/postgres",
     .console = "psql -XqAt -v ON_ERROR_STOP=1 -h %s -p 5432 -U kit postgres"},
    {"pgbouncer", &cache_postgres_driver, .socket = "%s/.s.PGSQL.5432",
     .loopback_url = "postgresql://kit@127.0.0.1:%d/postgres",
     .console = "psql -XqAt -v ON_ERROR_STOP=1 -h %s -p 5432 -U kit postgres"},
    {"mysql", &cache_mysql_driver, .socket = "%s/socket",
     .loopback_url = "mysql://root@localhost:%d/kit",
     .console = "mariadb --no-defaults -N -S %s/socket -u root kit"},
    {"redis", &cache_redis_driver, .socket = "%s/socket", .loopback_url = "redis://127.0.0.1:%d/0",
     .console = "redis-cli -s %s/socket"},
};

const test_server *the_server(void)
{
    static test_server server;
    const char *target = g_getenv("CACHETEST_TARGET");
    for (size_t i = 0; target && !server.kind && i < G_N_ELEMENTS(kinds); i++) {
        g_autofree char *start = g_strdup_printf("/tmp/cachetest-%s.", kinds[i].kind);
        const char *folder = strstr(target, start);
        if (!folder)
            continue;
        server = kinds[i];
        server.target = target;
        server.folder = g_strndup(folder, strlen(start) + strcspn(folder + strlen(start), "/"));
        server.socket = g_strdup_printf(server.socket, server.folder);
        server.console = g_strdup_printf(server.console, server.folder);
    }
    if (!server.kind)
        g_error("run this under `harness/servers with KIND`");
    return &server;
}
