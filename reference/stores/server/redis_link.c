#include "redis_link.h"
#include "target.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>

enum {
    STANDARD_PORT = 6379,
    MAX_SCRIPTS = 4,
    SURE_VALUE_SIZE = 16 << 20,
    ROOM_BESIDE_VALUE = 1024
};

struct cache_redis_link {
    redisContext *context;
    const char *space;
    redisReply *reply;
    struct loaded_script {
        const char *script;
        char sha[41];
    } loaded[MAX_SCRIPTS];
};

static const redisReply *lost(cache_attempt *attempt, const char *why)
{
    cache_attempt_fail(attempt, CACHE_LOST, "no connection to Redis: %s", why);
    return NULL;
}

static bool is_error(const redisReply *reply, const char *start)
{
    return reply && reply->type == REDIS_REPLY_ERROR && !strncmp(reply->str, start, strlen(start));
}

static cache_failure failure_of(const redisReply *error)
{
    if (is_error(error, "LOADING ") || is_error(error, "BUSY ") || is_error(error, "NOSCRIPT "))
        return CACHE_BUSY;
    /* After a failover, a new link finds the primary. */
    if (is_error(error, "READONLY ") || is_error(error, "ERR Protocol error") ||
        is_error(error, "ERR max number of clients"))
        return CACHE_LOST;
    return CACHE_REFUSED;
}

const redisReply *cache_redis_receive(cache_redis_link *link, cache_attempt *attempt)
{
    freeReplyObject(link->reply);
    link->reply = NULL;
    void *reply = NULL;
    while (redisGetReplyFromReader(link->context, &reply) == REDIS_OK && !reply) {
        if (!cache_attempt_wait(attempt, link->context->fd, POLLIN))
            return NULL;
        if (redisBufferRead(link->context) != REDIS_OK)
            break;
    }
    link->reply = reply;
    if (!reply)
        return lost(attempt, link->context->errstr);
    if (link->reply->type != REDIS_REPLY_ERROR)
        return reply;
    cache_attempt_fail(attempt, failure_of(reply), "Redis answered: %s", link->reply->str);
    return NULL;
}

/* hiredis would use write, which raises SIGPIPE once the server has gone. */
static bool send_all(int socket, cache_attempt *attempt, const char *data, size_t size)
{
    while (size > 0) {
        ssize_t sent = send(socket, data, size, MSG_NOSIGNAL);
        if (sent >= 0) {
            data += sent;
            size -= (size_t)sent;
        } else if (errno != EAGAIN && errno != EINTR) {
            return lost(attempt, strerror(errno));
        } else if (!cache_attempt_wait(attempt, socket, POLLOUT)) {
            return false;
        }
    }
    return true;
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
    bool sent = send_all(link->context->fd, attempt, command, (size_t)size);
    redisFreeCommand(command);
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
    struct loaded_script *loaded = link->loaded;
    while (loaded->script && loaded->script != script)
        loaded++;
    if (!loaded->script) {
        const redisReply *sha = cache_redis_command(link, attempt, "SCRIPT LOAD %s", script);
        if (!sha)
            return NULL;
        snprintf(loaded->sha, sizeof loaded->sha, "%.*s", (int)sha->len, sha->str);
        loaded->script = script;
    }
    return loaded->sha;
}

cache_result cache_redis_script(cache_redis_link *link, cache_attempt *attempt, const char *script,
                                const char *format, ...)
{
    const char *sha = sha_of(link, attempt, script);
    if (!sha)
        return CACHE_ERROR;
    char whole[128];
    snprintf(whole, sizeof whole, "EVALSHA %s 1 %s", sha, format);
    va_list args;
    va_start(args, format);
    bool sent = send_command(link, attempt, whole, args);
    va_end(args);

    const redisReply *reply = sent ? cache_redis_receive(link, attempt) : NULL;
    if (reply)
        return reply->integer ? CACHE_OK : CACHE_NO;
    if (is_error(link->reply, "NOSCRIPT "))
        memset(link->loaded, 0, sizeof link->loaded);
    return CACHE_ERROR;
}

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
    if (strcasestr(text, "rediss://") || target->ssl_ca || target->ssl_cert || target->ssl_key)
        cache_attempt_fail(attempt, CACHE_REFUSED, "bad target: this store does not speak TLS");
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
    /* Some of the server's errors repeat the command's arguments. */
    if (!reply && link->reply)
        cache_attempt_fail(attempt, CACHE_REFUSED, "Redis refused the user or password (%.*s)",
                           (int)strcspn(link->reply->str, " "), link->reply->str);
    return reply;
}

static bool dial(cache_redis_link *link, cache_attempt *attempt, const cache_target *target)
{
    int port = target->port ? (int)strtol(target->port, NULL, 10) : STANDARD_PORT;
    link->context = target->socket ? redisConnectUnixNonBlock(target->socket)
                                   : redisConnectNonBlock(target->host, port);
    if (!link->context || link->context->err)
        return lost(attempt, link->context ? link->context->errstr : "out of memory");
    fcntl(link->context->fd, F_SETFD, FD_CLOEXEC);
    /* A connection that is still under way shows its fate at the first send. */
    return (!target->password || log_in(link, attempt, target)) &&
           (!target->database || cache_redis_command(link, attempt, "SELECT %s", target->database));
}

static void disconnect(void *handle)
{
    cache_redis_link *link = handle;
    freeReplyObject(link->reply);
    redisFree(link->context);
    free(link);
}

static void *connect_link(cache_attempt *attempt, const void *target, const char *space)
{
    cache_redis_link *link = calloc(1, sizeof *link);
    if (!link) {
        lost(attempt, "out of memory");
        return NULL;
    }
    link->space = space;
    if (dial(link, attempt, target))
        return link;
    disconnect(link);
    return NULL;
}

static int socket_of(void *handle)
{
    const cache_redis_link *link = handle;
    return link->context->fd;
}

const cache_connector cache_redis_connector = {parse_target, connect_link, disconnect, socket_of};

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

cache_result cache_redis_drop(void *link, cache_attempt *attempt, const void *kind)
{
    static const char script[] =
        "local found = redis.call('SCAN', ARGV[1], 'MATCH', ARGV[2], "
        "  'COUNT', 1000)\n"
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
    } while (cursor && strcmp(cursor, "0") != 0);
    return CACHE_OK;
}

static bool was_refused(const cache_attempt *attempt)
{
    return attempt->failure == CACHE_REFUSED;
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
    traits->flags = CACHE_SHARED | CACHE_DURABLE | (keeps_all ? 0 : CACHE_EVICTS);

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
