#include "adapter.h"

#include "flaws.h"

#include <cachetest/stores.h>

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local cache_time threads_now = 1;

bool target_has(const cache_config *config, const char *word)
{
    char words[256], wanted[64];
    snprintf(words, sizeof words, " %s ", config->target ? config->target : "");
    snprintf(wanted, sizeof wanted, " %s ", word);
    return strstr(words, wanted);
}

cache_result backing_open(backing *b, cache_call *call, const cache_config *config)
{
    choose_flaw(config);
    bool on_disk = target_has(config, "sqlite");
    cache_config own = *config;
    own.target = on_disk ? "file:?sync=off" : NULL;
    b->real.driver = on_disk ? &cache_sqlite_driver : &cache_memory_driver;
    if (!(b->board = board_open(on_disk ? config->dir : NULL)))
        return fail(call, "the board: %s", strerror(errno));
    cache_result result = b->real.driver->open(call, &own, &b->real.store);
    if (result != CACHE_OK)
        board_close(b->board);
    return result;
}

void backing_close(backing *b)
{
    b->real.driver->close(b->real.store);
    board_close(b->board);
}

uint32_t backing_flags(const backing *b)
{
    cache_traits traits = {0};
    b->real.driver->describe(b->real.store, &traits);
    return traits.flags & (CACHE_SHARED | CACHE_DURABLE);
}

static cache_time read_clock(void *user)
{
    (void)user;
    return threads_now;
}

cache_client *backing_client(backing *b, cache_call *call, cache_hooks hooks)
{
    hooks.now = read_clock;
    cache_request request = {0};
    cache_client *cache = cache_open(&request, &(cache_options){.driver = &gaps_driver,
                                                                .store = &b->real,
                                                                .manual_ticks = true,
                                                                .hooks = hooks});
    pass_on(call, &request, cache ? CACHE_OK : CACHE_ERROR);
    return cache;
}

cache_request request_at(cache_time now, const cache_call *call)
{
    threads_now = now;
    return (cache_request){.deadline = call->timeout_ms ? now + call->timeout_ms : 0};
}

void name_of(const cache_key *key, char name[static NAME_SIZE])
{
    for (size_t i = 0; i < CACHE_KEY_SIZE; i++) {
        name[2 * i] = (char)('a' + key->bytes[i] / 16);
        name[2 * i + 1] = (char)('a' + key->bytes[i] % 16);
    }
    name[NAME_SIZE - 1] = '\0';
}

cache_result fail(cache_call *call, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(call->error, sizeof call->error, format, arguments);
    va_end(arguments);
    return CACHE_ERROR;
}

cache_result pass_on(cache_call *call, const cache_request *request, cache_result result)
{
    return result == CACHE_ERROR ? fail(call, "%s", request->error) : result;
}
