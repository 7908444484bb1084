/* It calls the driver itself, since the kit's checks on a call cost more than a fast store does. */
#include "supervisor/speed.h"

#include "suite/cases.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    MOST_KEYS = 10000,
    VALUE_SIZE = 100,
    FILLING_MS = 1000,
    SAMPLE_LIMIT = 1 << 16,
    ALL_TIMED = 2000, /* after so many calls, only some are: reading the clock takes time too */
    TIMED_ONE_IN = 16
};

typedef struct track {
    const cache_driver *driver;
    void *handle;
    const speed *asked;
    const cache_key *keys;
    size_t key_count;
    cache_value value;
    cache_time now;
} track;

typedef struct runner {
    _Alignas(128) const track *on;
    ct_slot *client; /* for one of them to tell the watchdog through */
    pthread_t thread;
    size_t first_key;
    size_t key_count;
    cache_call call;
    cache_result result;
    double per_second;
    float *samples_us;
    size_t sampled;
} runner;

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static void copy_out(void *buffer, const void *data, size_t size)
{
    if (size)
        memcpy(buffer, data, CT_MIN(size, VALUE_SIZE));
}

/* Returns whether the store gave the answer that the workload is meant to get. */
static bool work_once(runner *r, const cache_key *key)
{
    const track *on = r->on;
    const cache_driver *driver = on->driver;
    uint8_t buffer[VALUE_SIZE];
    cache_time expires = on->now + CT_DAY;
    switch (on->asked->work) {
    case SETS:
        r->result = driver->set(on->handle, &r->call, key, on->value, expires);
        break;
    case LOCKS:
        r->result = driver->add(on->handle, &r->call, key, on->value, expires, on->now);
        if (r->result == CACHE_OK)
            r->result = driver->delete_if(on->handle, &r->call, key, on->value);
        break;
    default:
        r->result = driver->get(on->handle, &r->call, key, on->now, (cache_sink){copy_out, buffer});
    }
    return r->result == (on->asked->work == MISSES ? CACHE_NO : CACHE_OK);
}

static void *run_runner(void *argument)
{
    runner *r = argument;
    int64_t began = now_ns();
    int64_t latest = began;
    uint64_t calls = 0;
    for (size_t at = 0; latest - began < r->on->asked->length_us * 1000; calls++) {
        bool timed = calls < ALL_TIMED || calls % TIMED_ONE_IN == 0;
        int64_t before = timed ? now_ns() : 0;
        if (!work_once(r, &r->on->keys[r->first_key + at]))
            return NULL;
        at = at + 1 < r->key_count ? at + 1 : 0;
        if (timed) {
            latest = now_ns();
            r->samples_us[r->sampled++ % SAMPLE_LIMIT] = (float)(latest - before) / 1000;
            if (r->client)
                ct_beat(r->client);
        }
    }
    r->per_second = (double)calls * 1e9 / (double)(latest - began);
    return NULL;
}

static track lay_track(ct_case *t, const speed *asked)
{
    cache_key *keys = ct_scratch(t, MOST_KEYS, sizeof *keys);
    uint8_t *bytes = ct_scratch(t, VALUE_SIZE, 1);
    ct_value value = ct_with_noise(ct_text("v"), CT_MIN(VALUE_SIZE, ct_max_value(t)));
    ct_value_write(&value, bytes);
    ct_need(t, ct_capacity(t) >= asked->threads, "the store holds too few rows");

    ct_open(t);
    int64_t until = ct_elapsed_us() + FILLING_MS * 1000;
    size_t count = 0;
    for (;
         count < ct_rows_up_to(t, MOST_KEYS) && (count < asked->threads || ct_elapsed_us() < until);
         count++) {
        keys[count] = ct_hashed_key(count);
        if (asked->work != LOCKS)
            expect_set(t, ct_hashed_key(count + (asked->work == MISSES ? MOST_KEYS : 0)), value,
                       later(t));
    }
    return (track){t->host->site.store.driver,
                   t->host->site.store.handles[0],
                   asked,
                   keys,
                   count,
                   {bytes, value.size},
                   ct_machine_time()};
}

static int ascending(const void *left, const void *right)
{
    return (*(const float *)left > *(const float *)right) -
           (*(const float *)left < *(const float *)right);
}

static void sum_up(ct_case *t, speed *result, const runner *runners, float *samples)
{
    size_t count = 0;
    for (const runner *r = runners; r < runners + result->threads; r++) {
        if (r->result == CACHE_ERROR)
            ct_fail(t, CT_NEEDLESS_ERROR, "a call failed: %.*s", CACHE_ERROR_SIZE - 1,
                    r->call.error);
        if (r->per_second <= 0)
            ct_fail(t, CT_NO_VIOLATION, "a call gave a wrong answer");
        result->per_second += r->per_second;
        size_t kept = CT_MIN(r->sampled, SAMPLE_LIMIT);
        memmove(samples + count, r->samples_us, kept * sizeof *samples);
        count += kept;
    }
    qsort(samples, count, sizeof *samples, ascending);
    result->p50_us = samples[count / 2];
    result->p99_us = samples[count * 99 / 100];
}

static void measure(ct_case *t)
{
    speed *result = (speed *)t->shared->payload;
    if (result->work == LOCKS) {
        ct_need_method(t, CT_ADD);
        ct_need_method(t, CT_DELETE_IF);
    }
    const track on = lay_track(t, result);
    float *samples = ct_scratch(t, (size_t)result->threads * SAMPLE_LIMIT, sizeof *samples);
    runner runners[SPEED_THREAD_LIMIT];
    size_t share = on.key_count / result->threads;
    unsigned started = 0;
    for (; started < result->threads; started++) {
        runners[started] = (runner){.on = &on,
                                    .client = started ? NULL : &t->shared->clients[0],
                                    .first_key = started * share,
                                    .key_count = share,
                                    .call = {CT_CALL_TIMEOUT_MS},
                                    .samples_us = samples + (size_t)started * SAMPLE_LIMIT};
        if (pthread_create(&runners[started].thread, NULL, run_runner, &runners[started]) != 0)
            break;
    }
    for (unsigned i = 0; i < started; i++)
        pthread_join(runners[i].thread, NULL);
    if (started != result->threads)
        ct_give_up(t, "so many threads could not be started");
    sum_up(t, result, runners, samples);
}

const ct_case_def speed_job = {"speed", measure, .needs = CT_ALONE | CT_REAL_CLOCK};
