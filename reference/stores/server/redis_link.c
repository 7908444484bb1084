#include "redis_link.h"
#include "prepared.h"
#include "stream.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define STANDARD_PORT "6379"

enum {
    READ_SIZE = 16 << 10,
    LAST_WORDS_MS = 10,
    SURE_VALUE_SIZE = 16 << 20,
    ROOM_BESIDE_VALUE = 1024
};

struct cache_redis_link {
    cache_stream *stream;
    redisReader *reader;
    char space[CACHE_SPACE_SIZE];
    redisReply *reply;
    cache_prepared *scripts;
};

/* Commands and replies */

static bool is_error(const redisReply *reply, const char *start)
{
    return reply && reply->type == REDIS_REPLY_ERROR && !strncmp(reply->str, start, strlen(start));
}

/* Before version 7, Redis wraps an error that a script met in one of its own. */
static bool has_code(const redisReply *error, const char *code)
{
    if (!is_error(error, "ERR Error running script"))
        return is_error(error, code);
    const char *inner = strstr(error->str, code);
    return inner && (inner[-1] == '-' || inner[-1] == ' ');
}

static bool is_goodbye(const redisReply *error)
{
    return is_error(error, "ERR Protocol error") || is_error(error, "ERR max number of clients") ||
           is_error(error, "DENIED ");
}

static cache_failure failure_of(const redisReply *error)
{
    if (is_error(error, "LOADING ") || is_error(error, "BUSY ") || is_error(error, "NOSCRIPT "))
        return CACHE_BUSY;
    if (has_code(error, "READONLY ") || has_code(error, "MASTERDOWN "))
        return CACHE_DEMOTED;
    return is_goodbye(error) ? CACHE_LOST : CACHE_REFUSED;
}

const redisReply *cache_redis_receive(cache_redis_link *link, cache_attempt *attempt)
{
    freeReplyObject(link->reply);
    link->reply = NULL;
    void *reply = NULL;
    while (redisReaderGetReply(link->reader, &reply) == REDIS_OK && !reply) {
        char bytes[READ_SIZE];
        size_t size = cache_stream_read(link->stream, attempt, bytes, sizeof bytes);
        if (size == 0)
            return NULL;
        redisReaderFeed(link->reader, bytes, size);
    }
    link->reply = reply;
    if (!reply)
        cache_attempt_fail(attempt, CACHE_LOST, "cannot read the reply: %s", link->reader->errstr);
    else if (link->reply->type == REDIS_REPLY_ERROR)
        cache_attempt_fail(attempt, failure_of(reply), "Redis answered: %s", link->reply->str);
    else
        return reply;
    return NULL;
}

/* A server that hangs up before it has been asked, as one at maxclients does, first says why. */
static void hear_last_words(cache_redis_link *link, cache_attempt *attempt)
{
    cache_call aside = {.timeout_ms = LAST_WORDS_MS};
    cache_attempt listening = cache_attempt_begin(&aside);
    cache_redis_receive(link, &listening);
    if (is_goodbye(link->reply))
        cache_attempt_fail(attempt, CACHE_LOST, "%s", aside.error);
}

static bool send_command(cache_redis_link *link, cache_attempt *attempt, const char *format,
                         va_list args)
{
    char *command;
    int size = redisvFormatCommand(&command, format, args);
    /* Only now, as the arguments may point into it. */
    freeReplyObject(link->reply);
    link->reply = NULL;
    if (size < 0) {
        cache_attempt_fail(attempt, CACHE_REFUSED, "no room for so large a command");
        return false;
    }
    bool sent = cache_stream_write(link->stream, attempt, command, (size_t)size);
    redisFreeCommand(command);
    if (!sent && attempt->failure == CACHE_LOST)
        hear_last_words(link, attempt);
    return sent;
}

const redisReply *cache_redis_command(cache_redis_link *link, cache_attempt *attempt,
                                      const char *format, ...)
{
    va_list args;
    va_start(args, format);
    bool sent = send_command(link, attempt, format, args);
    va_end(args);
    return sent ? cache_redis_receive(link, attempt) : NULL;
}

static const char *sha_of(cache_redis_link *link, cache_attempt *attempt, const char *script)
{
    cache_prepared *loaded = cache_prepared_find(&link->scripts, attempt, script);
    if (!loaded)
        return NULL;
    if (!*loaded->name) {
        const redisReply *sha = cache_redis_command(link, attempt, "SCRIPT LOAD %s", script);
        if (!sha)
            return NULL;
        snprintf(loaded->name, sizeof loaded->name, "%.*s", (int)sha->len, sha->str);
    }
    return loaded->name;
}

const redisReply *cache_redis_script(cache_redis_link *link, cache_attempt *attempt,
                                     const char *script, const char *format, ...)
{
    const char *sha = sha_of(link, attempt, script);
    if (!sha)
        return NULL;
    char whole[128];
    snprintf(whole, sizeof whole, "EVALSHA %s 1 %s", sha, format);
    va_list args;
    va_start(args, format);
    bool sent = send_command(link, attempt, whole, args);
    va_end(args);

    const redisReply *reply = sent ? cache_redis_receive(link, attempt) : NULL;
    if (is_error(link->reply, "NOSCRIPT "))
        cache_prepared_forget_all(&link->scripts);
    return reply;
}

/* The connector */

static void *parse_target(cache_attempt *attempt, const char *text)
{
    cache_target *target =
        cache_target_parse(attempt, text, "redis|rediss|unix|redis\\+unix", "redis://host:6379/0");
    if (!target)
        return NULL;
    /* As in redis-cli, a lone word before the @ is the password. */
    if (!target->password) {
        target->password = target->user;
        target->user = NULL;
    }
    if (target->wants_tls && target->socket)
        cache_attempt_fail(attempt, CACHE_REFUSED, "bad target: TLS needs a host, not a socket");
    else if (target->database && target->database[strspn(target->database, "0123456789")])
        cache_attempt_fail(attempt, CACHE_REFUSED, "bad target: the database is not a number");
    else
        return target;
    free(target);
    return NULL;
}

static bool log_in(cache_redis_link *link, cache_attempt *attempt, const cache_target *target)
{
    const redisReply *reply =
        target->user
            ? cache_redis_command(link, attempt, "AUTH %s %s", target->user, target->password)
            : cache_redis_command(link, attempt, "AUTH %s", target->password);
    const redisReply *error = reply ? NULL : link->reply;
    /* Other errors may repeat the command's arguments, so only their first word is safe to show. */
    if (error && failure_of(error) == CACHE_REFUSED)
        cache_attempt_fail(attempt, CACHE_REFUSED, "Redis refused the user or password (%.*s)",
                           (int)strcspn(error->str, " "), error->str);
    return reply;
}

static bool settle_in(cache_redis_link *link, cache_attempt *attempt, const cache_target *target)
{
    return (!target->password || log_in(link, attempt, target)) &&
           (!target->database || cache_redis_command(link, attempt, "SELECT %s", target->database));
}

static void disconnect(void *handle)
{
    cache_redis_link *link = handle;
    freeReplyObject(link->reply);
    redisReaderFree(link->reader);
    cache_prepared_forget_all(&link->scripts);
    cache_stream_close(link->stream);
    free(link);
}

static void *connect_link(cache_attempt *attempt, const void *target, const char *space)
{
    cache_redis_link *link = calloc(1, sizeof *link);
    if (!link || !(link->reader = redisReaderCreate())) {
        free(link);
        cache_attempt_fail(attempt, CACHE_REFUSED, "out of memory");
        return NULL;
    }
    snprintf(link->space, sizeof link->space, "%s", space);
    link->stream = cache_stream_open(attempt, target, STANDARD_PORT);
    if (link->stream && settle_in(link, attempt, target))
        return link;
    disconnect(link);
    return NULL;
}

static int socket_of(void *handle)
{
    const cache_redis_link *link = handle;
    return cache_stream_socket(link->stream);
}

static bool was_refused(const cache_attempt *attempt)
{
    return attempt->failure == CACHE_REFUSED;
}

static bool ping(void *link, cache_attempt *attempt)
{
    return cache_redis_command(link, attempt, "PING") || was_refused(attempt);
}

/* Redis forgets a command that it has put off, once its client has gone. */
static void *cancel(void *link, cache_attempt *attempt, const void *target)
{
    (void)attempt, (void)target;
    disconnect(link);
    return NULL;
}

const cache_connector cache_redis_connector = {parse_target, connect_link, disconnect,
                                               socket_of,    ping,         cancel};

/* What the two stores share */

cache_redis_name cache_redis_name_of(const cache_redis_link *link, const char *kind,
                                     const cache_key *key)
{
    static const char digits[] = "0123456789abcdef";
    cache_redis_name name;
    char *end = stpcpy(stpcpy(stpcpy(stpcpy(name.text, link->space), ":"), kind), ":");
    for (int i = 0; i < CACHE_KEY_SIZE; i++) {
        *end++ = digits[key->bytes[i] >> 4];
        *end++ = digits[key->bytes[i] & 15];
    }
    *end = '\0';
    return name;
}

/* No row is named like the pattern: unlinking that is a write for a demoted primary to refuse. */
cache_result cache_redis_clear(void *link, cache_attempt *attempt, const void *kind)
{
    static const char script[] =
        "redis.call('UNLINK', ARGV[2])\n"
        "local found = redis.call('SCAN', ARGV[1], 'MATCH', ARGV[2], 'COUNT', 1000)\n"
        "for _, name in ipairs(found[2]) do redis.call('UNLINK', name) end\n"
        "return found[1]";
    cache_redis_name pattern = cache_redis_name_of(link, kind, &(cache_key){{0}});
    memset(strrchr(pattern.text, ':') + 1, '?', 2 * CACHE_KEY_SIZE);
    const char *cursor = "0";
    do {
        const redisReply *next =
            cache_redis_command(link, attempt, "EVAL %s 0 %s %s", script, cursor, pattern.text);
        if (!next)
            return CACHE_ERROR;
        cursor = next->str;
        if (!cursor || strcmp(cursor, "0") == 0)
            return CACHE_OK;
    } while (cache_steady_ms() < attempt->deadline);
    return cache_attempt_fail(attempt, CACHE_REFUSED,
                              "timed out: only a part of the rows were deleted");
}

/* Hosted servers often withhold CONFIG, and some INFO. What they withhold is not claimed. */
cache_result cache_redis_survey(void *link, cache_attempt *attempt, cache_traits *traits)
{
    /* Unlike the two that follow, this fails only where the store itself would. */
    if (!cache_redis_command(link, attempt, "GET %s",
                             cache_redis_name_of(link, "probe", &(cache_key){{0}}).text))
        return CACHE_ERROR;

    const redisReply *info = cache_redis_command(link, attempt, "INFO memory");
    if (!info && !was_refused(attempt))
        return CACHE_ERROR;
    bool keeps_all = info && info->str &&
                     (strstr(info->str, "\nmaxmemory:0\r") ||
                      strstr(info->str, "\nmaxmemory_policy:noeviction\r"));
    traits->flags = CACHE_SHARED | CACHE_DURABLE | CACHE_FOREVER | (keeps_all ? 0 : CACHE_EVICTS);

    const redisReply *limit = cache_redis_command(link, attempt, "CONFIG GET proto-max-bulk-len");
    if (!limit && !was_refused(attempt))
        return CACHE_ERROR;
    traits->max_value_size = SURE_VALUE_SIZE;
    if (limit && limit->elements == 2 && limit->element[1]->str) {
        uint64_t largest = strtoull(limit->element[1]->str, NULL, 10) - ROOM_BESIDE_VALUE;
        traits->max_value_size = largest < SURE_VALUE_SIZE ? largest : SURE_VALUE_SIZE;
    }
    return CACHE_OK;
}

cache_time cache_redis_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * INT64_C(1000) + now.tv_nsec / 1000000;
}
