#include "bare.h"

#include <hiredis.h>

static redisContext *context;
static redisReply *add_sha, *delete_if_sha;

static void connect_and_load(const test_server *server)
{
    context = redisConnectUnix(server->socket);
    add_sha = redisCommand(
        context, "SCRIPT LOAD %s",
        "if redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[3]) then return 1 end\n"
        "local expires = tonumber(redis.call('GETRANGE', KEYS[1], 0, 19))\n"
        "if expires and expires > tonumber(ARGV[2]) then return 0 end\n"
        "redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[3])\n"
        "return 1");
    delete_if_sha = redisCommand(context, "SCRIPT LOAD %s",
                                 "local row = redis.call('GET', KEYS[1])\n"
                                 "if not row or string.sub(row, 21) ~= ARGV[1] then return 0 end\n"
                                 "return redis.call('DEL', KEYS[1])");
}

/* It names rows by the key's raw bytes, and so is spared the store's hex. */
#define NAME SPACE ":bare:%b"

static redisReply *send_command(method called, const cache_key *key, cache_value value)
{
    long long now = NOW, later = LATER, keep_ms = 60000;
    switch (called) {
    case GET:
        return redisCommand(context, "GET " NAME, key, sizeof *key);
    case SET:
        return redisCommand(context, "SET " NAME " %020lld%b PX %lld", key, sizeof *key, later,
                            value.data, value.size, keep_ms);
    case ADD:
        return redisCommand(context, "EVALSHA %s 1 " NAME " %020lld%b %lld %lld", add_sha->str, key,
                            sizeof *key, later, value.data, value.size, now, keep_ms);
    default:
        return redisCommand(context, "EVALSHA %s 1 " NAME " %b", delete_if_sha->str, key,
                            sizeof *key, value.data, value.size);
    }
}

static bool call(method called, const cache_key *key, cache_value value)
{
    redisReply *reply = send_command(called, key, value);
    bool done = reply && reply->type != REDIS_REPLY_ERROR && (reply->str || reply->integer);
    freeReplyObject(reply);
    return done;
}

const bare_client bare_redis = {connect_and_load, call};
