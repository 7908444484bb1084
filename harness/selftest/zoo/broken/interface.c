/* The interface: misuse of the sink, of results, of errors and of lent memory, and sudden ends. */
#include "bases/memory.h"

#define FAULT(name, promises, ...) BROKEN("interface/" name, promises, "sequence", __VA_ARGS__)

static GET(get_delivering_twice)
{
    LOCKED(READING);
    const row *live = find_live(store, key, now);
    if (live)
        deliver(sink, live->value);
    return live ? deliver(sink, live->value) : CACHE_NO;
}
FAULT("sink-called-twice", "value", .get = get_delivering_twice);

static GET(get_delivering_in_pieces)
{
    LOCKED(READING);
    const row *live = find_live(store, key, now);
    if (!live)
        return CACHE_NO;
    cache_value first = clip(live->value, 65536);
    deliver(sink, first);
    if (first.size < live->value.size)
        sink.take(sink.user, first.data + first.size, live->value.size - first.size);
    return CACHE_OK;
}
FAULT("sink-called-for-each-piece", "value", .get = get_delivering_in_pieces);

static GET(get_delivering_before_checking)
{
    LOCKED(READING);
    const row *found = find(store, key);
    if (found)
        deliver(sink, found->value);
    return found && now < found->expires ? CACHE_OK : CACHE_NO;
}
FAULT("sink-called-on-a-miss", "expiry,value", .get = get_delivering_before_checking);

static GET(get_sparing_the_sink)
{
    LOCKED(READING);
    const row *live = find_live(store, key, now);
    if (live && live->value.size)
        deliver(sink, live->value);
    return live ? CACHE_OK : CACHE_NO;
}
FAULT("sink-not-called-for-an-empty-value", "value", .get = get_sparing_the_sink);

static GET(get_without_the_sink)
{
    LOCKED(READING);
    return is_live(store, call, key, now);
}
FAULT("sink-not-called", "value", .get = get_without_the_sink);

static DELETE(delete_saying_whether)
{
    LOCKED(WRITING);
    return find(store, key) ? memory_erase(store, call, key) : CACHE_NO;
}
FAULT("delete-answers-no", "delete", .delete_key = delete_saying_whether);

static PRUNE(sweep_returning_a_count)
{
    size_t before = rows_of(store)->count;
    memory_sweep(store, call, now);
    return (cache_result)(before - rows_of(store)->count);
}
FAULT("prune-returns-a-count", "prune", .sweep = sweep_returning_a_count);

static ADD(add_returning_an_errno)
{
    cache_result result = plain_add(store, call, key, value, expires, now);
    return result == CACHE_NO ? (cache_result)EEXIST : result;
}
FAULT("add-returns-an-errno", "add", .add = add_returning_an_errno);

static GET(get_failing_on_a_miss)
{
    cache_result result = plain_get(store, call, key, now, sink);
    return result == CACHE_NO ? fail(call, "not found") : result;
}
FAULT("miss-is-an-error", "honest,space,expiry", .get = get_failing_on_a_miss);

static SET(set_refusing_in_silence)
{
    return value.size > 1000 ? CACHE_ERROR : plain_set(store, call, key, value, expires);
}
FAULT("error-with-no-message", "honest,value", .traits.max_value_size = 1000,
      .set = set_refusing_in_silence);

static AROUND(fail_now_and_then)
{
    atomic_uint *calls = state_of(r->store);
    return ++*calls % 500 == 0 ? fail(r->call, "try again") : proceed(r);
}
FAULT("error-with-no-cause", "honest,retain", .around = fail_now_and_then,
      .state_size = sizeof(atomic_uint));

static AROUND(fail_always)
{
    return fail(r->call, "out of order");
}
FAULT("only-ever-errors", "honest", .around = fail_always);

static AROUND(take_no_limit_for_no_time)
{
    return r->call->timeout_ms == 0 ? fail(r->call, "timed out") : proceed(r);
}
FAULT("timeout-0-is-no-time", "honest", .around = take_no_limit_for_no_time);

static SET(save_scrambling_the_original)
{
    memory_save(store, call, key, value, expires);
    memfrob((void *)value.data, value.size);
    return CACHE_OK;
}
FAULT("writes-into-the-value", "value", .save = save_scrambling_the_original);

static DELETE(delete_wiping_the_key)
{
    cache_result result = plain_delete(store, call, key);
    memset((void *)key, 0, sizeof *key);
    return result;
}
FAULT("writes-into-the-key", "key,value,delete", .delete_key = delete_wiping_the_key);

static SET(save_with_the_terminator)
{
    value.size++;
    table_put(rows_of(store), key, value, expires)->value.size--;
    return CACHE_OK;
}
BROKEN("interface/reads-past-the-value", "value", "crash", .save = save_with_the_terminator);

static DELETE_IF(delete_if_assuming_a_row)
{
    LOCKED(WRITING);
    return same_value(find(store, key)->value, value) ? memory_erase(store, call, key) : CACHE_NO;
}
BROKEN("crash/delete-if-on-a-missing-row", "owner", "crash", .delete_if = delete_if_assuming_a_row);

static SET(save_asserting_a_size)
{
    if (!value.size)
        abort();
    return memory_save(store, call, key, value, expires);
}
BROKEN("crash/abort-on-an-empty-value", "value", "crash", .save = save_asserting_a_size);

static PRUNE(sweep_and_exit)
{
    exit(0);
}
BROKEN("crash/exit-0-in-prune", "prune", "crash", .sweep = sweep_and_exit);

static DELETE(delete_and_end_the_thread)
{
    pthread_exit(NULL);
}
BROKEN("crash/thread-exit-in-delete", "delete", "crash", .delete_key = delete_and_end_the_thread);

static void assert_no_rows(void *store)
{
    if (rows_of(store)->count)
        abort();
}
BROKEN("crash/abort-at-close", "tidy,space", "crash", .stop = assert_no_rows);

static ADD(add_waiting_for_its_turn)
{
    while (plain_add(store, call, key, value, expires, now) == CACHE_NO)
        continue;
    return CACHE_OK;
}
BROKEN("hang/add-spins-until-it-wins", "add", "hang", .add = add_waiting_for_its_turn);

static PRUNE(sweep_through_delete)
{
    for (const row *each = NULL; (each = table_next(rows_of(store), each));)
        if (each->expires <= now)
            return plain_delete(store, call, &each->key);
    return CACHE_OK;
}
BROKEN("hang/prune-takes-its-lock-twice", "prune", "hang", .sweep = sweep_through_delete);
