#include "workload.h"

#include "base/base.h"

#include <inttypes.h>
#include <stdlib.h>

#define EPOCH INT64_C(1900000000000)

/* Starts and ends are in microseconds. */
enum {
    LONGEST_PAUSE = 300,
    SHORTEST_CALL = 200,
    LONGEST_CALL = 2000,
    LATEST_EFFECT = 50 * 1000
};

typedef struct effect {
    int64_t time;
    size_t call;
} effect;

typedef struct slot {
    ct_row row;
    size_t written_at; /* how many prunes had been by then */
} slot;

typedef struct simulation {
    const workload *shape;
    ct_random random;
    slot *slots;
    ct_value_id *held; /* what each client last wrote to each key */
    cache_time *prunes;
    size_t prune_count;
} simulation;

static int64_t between(simulation *s, int64_t least, int64_t most)
{
    return least + (int64_t)ct_random_below(&s->random, (uint64_t)(most - least + 1));
}

static bool chance(simulation *s, double share)
{
    return (double)between(s, 0, 999999) < share * 1e6;
}

static ct_operation pick_method(simulation *s)
{
    static const ct_operation mix[] = {CT_ADD, CT_ADD, CT_ADD, CT_DELETE_IF, CT_DELETE_IF, CT_GET,
                                       CT_GET, CT_GET, CT_GET, CT_SET,       CT_DELETE};
    if (chance(s, s->shape->prunes))
        return CT_PRUNE;
    return mix[between(s, 0, s->shape->locks_only ? 4 : CT_COUNT(mix) - 1)];
}

static effect plan(simulation *s, ct_event *events, size_t call)
{
    static const int64_t lifetimes[] = {1, 3, 10, 1000};
    const workload *shape = s->shape;
    ct_event *event = &events[call];
    ct_op *op = &event->op;
    int64_t free_at = call < shape->clients ? 0 : events[call - shape->clients].end;
    event->start = free_at + between(s, 1, LONGEST_PAUSE);
    event->end = event->start + between(s, SHORTEST_CALL, LONGEST_CALL);
    event->key = (uint32_t)ct_random_below(&s->random, shape->keys);

    cache_time now = EPOCH + event->start / 1000 - (int64_t)(call % shape->clients % 3);
    op->method = pick_method(s);
    op->now = ct_is(op->method, CT_TAKES_NOW) ? now : 0;
    op->result = chance(s, shape->errors) ? CACHE_ERROR : CACHE_OK;
    if (ct_is(op->method, CT_TAKES_EXPIRY)) {
        op->value = 2 + (shape->values ? ct_random_below(&s->random, shape->values) : call);
        op->expires = now + lifetimes[between(s, 0, CT_COUNT(lifetimes) - 1)];
    }
    bool late = shape->late && op->result == CACHE_ERROR;
    return (effect){between(s, event->start, event->end + (late ? LATEST_EFFECT : 0)), call};
}

/* A row meets the prunes that it has missed when it is next looked at. */
static ct_row *row_of(simulation *s, uint32_t key)
{
    slot *at = &s->slots[key];
    for (; at->row.value && at->written_at < s->prune_count; at->written_at++) {
        if (at->row.expires <= s->prunes[at->written_at])
            at->row = (ct_row){0};
    }
    at->written_at = s->prune_count;
    return &at->row;
}

static void serve(simulation *s, ct_event *event, size_t client)
{
    ct_op *op = &event->op;
    ct_row *row = row_of(s, event->key);
    ct_value_id *held = &s->held[event->key * s->shape->clients + client];
    if (op->method == CT_DELETE_IF)
        op->value = *held ? *held : 1;
    if (op->result == CACHE_ERROR && chance(s, 0.5))
        return;

    bool live = row->value && op->now < row->expires;
    bool yes = op->method == CT_GET         ? live
               : op->method == CT_ADD       ? !live
               : op->method == CT_DELETE_IF ? row->value == op->value
                                            : true;
    if (op->result != CACHE_ERROR)
        op->result = yes ? CACHE_OK : CACHE_NO;
    if (op->method == CT_PRUNE)
        s->prunes[s->prune_count++] = op->now;
    else if (op->method == CT_GET)
        op->value = op->result == CACHE_OK ? row->value : 0;
    else if (yes && ct_is(op->method, CT_TAKES_EXPIRY))
        *row = (ct_row){*held = op->value, op->expires, op->expires};
    else if (yes)
        *row = (ct_row){0};
}

static bool stored(const ct_event *event, uint32_t key)
{
    return event->key == key && event->op.result == CACHE_OK &&
           ct_is(event->op.method, CT_TAKES_EXPIRY);
}

/* The stale value is one that has not expired, so only the order of the calls gives it away. */
static bool make_stale(ct_event *events, ct_event *get)
{
    int64_t overwritten_by = INT64_MIN;
    for (const ct_event *write = get; write-- > events;) {
        if (!stored(write, get->key) || write->end >= get->start)
            continue;
        if (write->end < overwritten_by && write->op.expires > get->op.now) {
            get->op.value = write->op.value;
            return true;
        }
        overwritten_by = CT_MAX(overwritten_by, write->start);
    }
    return false;
}

static void break_a_get(ct_event *events, size_t count)
{
    for (ct_event *get = events + count * 9 / 10; get < events + count; get++) {
        if (get->op.method == CT_GET && get->op.result == CACHE_OK && make_stale(events, get))
            return;
    }
}

static int by_time(const void *left, const void *right)
{
    const effect *a = left;
    const effect *b = right;
    return (a->time > b->time) - (a->time < b->time);
}

ct_event *workload_simulate(const workload *shape, uint64_t seed)
{
    simulation s = {.shape = shape,
                    .random = {seed},
                    .slots = ct_alloc(shape->keys, sizeof *s.slots),
                    .held = ct_alloc(shape->keys * shape->clients, sizeof *s.held),
                    .prunes = ct_alloc(shape->calls, sizeof *s.prunes)};
    ct_event *events = ct_alloc(shape->calls, sizeof *events);
    effect *effects = ct_alloc(shape->calls, sizeof *effects);
    for (size_t i = 0; i < shape->calls; i++)
        effects[i] = plan(&s, events, i);
    qsort(effects, shape->calls, sizeof *effects, by_time);
    for (size_t i = 0; i < shape->calls; i++)
        serve(&s, &events[effects[i].call], effects[i].call % shape->clients);
    if (shape->broken)
        break_a_get(events, shape->calls);
    free(effects);
    free(s.slots);
    free(s.held);
    free(s.prunes);
    return events;
}

void workload_write(FILE *out, const workload *shape, const ct_event *events)
{
    for (size_t i = 0; i < shape->calls; i++) {
        const ct_op *op = &events[i].op;
        fprintf(out, "{\"client\":%zu,\"op\":\"%s\"", i % shape->clients,
                ct_operation_name(op->method));
        if (op->method != CT_PRUNE)
            fprintf(out, ",\"key\":\"k%" PRIu32 "\"", events[i].key);
        if (op->value)
            fprintf(out, ",\"value\":\"v%" PRIu64 "\"", op->value);
        if (op->expires)
            fprintf(out, ",\"expires\":%" PRId64, op->expires);
        if (op->now)
            fprintf(out, ",\"now\":%" PRId64, op->now);
        fprintf(out, ",\"start\":%" PRId64 ",\"end\":%" PRId64 ",\"result\":\"%s\"}\n",
                events[i].start, events[i].end, ct_result_name(op->result));
    }
}
