/*
 * The SQLite store's target: a path, or none for the space's default file. file:PATH?sync=off
 * opts out of syncing, and PATH may be empty. SQLite reserves such names, so no path is taken.
 */
#ifndef CACHE_SQLITE_TARGET_H
#define CACHE_SQLITE_TARGET_H

#include <cachetest/store.h>

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define URI_SCHEME "file:"
#define SYNC_OPTION "?sync="

typedef struct database_file {
    char path[PATH_MAX];
    bool is_uri;
    bool is_default; /* it is the space's alone, not one that the user named */
    bool syncs;
} database_file;

static cache_result fail(cache_call *call, const char *why)
{
    snprintf(call->error, sizeof call->error, "%s", why);
    return CACHE_ERROR;
}

static cache_result parse_target(cache_call *call, const cache_config *config, database_file *file)
{
    const char *target = config->target ? config->target : "";
    bool has_scheme = strncmp(target, URI_SCHEME, strlen(URI_SCHEME)) == 0;
    const char *option = has_scheme ? strstr(target, SYNC_OPTION) : NULL;
    if (option && strcmp(option, SYNC_OPTION "off") != 0)
        return fail(call, "the target's one option is sync=off, as in file:app.db?sync=off");
    file->syncs = !option;
    file->is_default = !*target || option == target + strlen(URI_SCHEME);
    file->is_uri = option && !file->is_default;

    if (!file->is_default)
        snprintf(file->path, sizeof file->path, "%s", target);
    else if (config->dir)
        snprintf(file->path, sizeof file->path, "%s/%s.db", config->dir, config->space);
    else
        return fail(call, "the target must name a database file");
    return CACHE_OK;
}

static cache_result remove_file(cache_call *call, const database_file *file)
{
    static const char *const suffixes[] = {"-journal", "-wal", "-shm", ""};
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        char path[sizeof file->path + sizeof "-journal"];
        snprintf(path, sizeof path, "%s%s", file->path, suffixes[i]);
        if (unlink(path) != 0 && errno != ENOENT)
            return fail(call, strerror(errno));
    }
    return CACHE_OK;
}

#endif
