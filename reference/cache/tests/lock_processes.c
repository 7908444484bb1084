/*
 * Locks between real processes, on any shared store:
 *
 *     cache_lock_processes PLUGIN [TARGET]
 *
 * It works in a space of its own, which it drops at the end.
 */
#include "testing.h"

#include <cachetest/json.h>

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    WORKERS = 4,
    ROUNDS = 50,
    TTL_MS = 600,
    GRAIN_MS = 2, /* for a server that keeps its own clock */
    PATIENCE_MS = 60000,
};

static const char *plugin;
static char dir[] = "/tmp/cache-locks-XXXXXX", space[32];
static cache_config config = {.space = space, .dir = dir};

/* Shared with the children. */
static struct {
    json_int_t counter;
    cache_time asked, taken;        /* around the holder's call */
    cache_time last_refused, freed; /* before its successor's last no, and after its yes */
} * seen;

static cache_time real_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* What runs in the children. The parent never loads the plug-in, as it goes on forking. */

static cache_request request;

static void require(bool ok)
{
    if (ok)
        return;
    fprintf(stderr, "process %d: %s\n", (int)getpid(), request.error);
    _exit(1);
}

static const cache_driver *load_driver(void)
{
    const cache_driver *(*entry)(void) = NULL;
    void *library = dlopen(plugin, RTLD_NOW);
    if (library)
        *(void **)&entry = dlsym(library, "cache_store_driver");
    if (!entry) {
        fprintf(stderr, "%s\n", dlerror());
        _exit(1);
    }
    return entry();
}

/* Retrying much sooner than asked makes for far more contention. */
static void sleep_briefly(void *user, int64_t ms)
{
    (void)user, (void)ms;
    usleep(500);
}

static cache_client *open_client(void)
{
    cache_options options = {load_driver(), config, .manual_ticks = true,
                             .hooks.sleep = sleep_briefly};
    cache_client *cache = cache_open(&request, &options);
    require(cache);
    request = cache_within(cache, PATIENCE_MS);
    return cache;
}

static cache_lock *take(cache_client *cache, const char *name, int64_t ttl_ms)
{
    cache_lock *lock = cache_lock_new(cache, &request, name, ttl_ms);
    require(lock && cache_lock_wait(lock, &request) == CACHE_OK);
    return lock;
}

static json_int_t read_counter(cache_client *cache)
{
    json_t *json = NULL;
    require(cache_get(cache, &request, "counter", &cache_json_integer, &json) != CACHE_ERROR);
    json_int_t count = json_integer_value(json);
    json_decref(json);
    return count;
}

static void count_up(void)
{
    cache_client *cache = open_client();
    for (int round = 0; round < ROUNDS; round++) {
        cache_lock *lock = take(cache, "counter", PATIENCE_MS);
        json_t *next = json_integer(read_counter(cache) + 1);
        usleep(200); /* time for another process to lose this update, if it can */
        require(cache_set(cache, &request, "counter", PATIENCE_MS, &cache_json_integer, &next) ==
                CACHE_OK);
        require(cache_lock_release(lock, &request) == CACHE_OK);
        json_decref(next);
        cache_lock_free(lock);
    }
    cache_close(cache);
}

static void report_counter(void)
{
    cache_client *cache = open_client();
    seen->counter = read_counter(cache);
    cache_close(cache);
}

static void die_holding_the_lock(void)
{
    cache_client *cache = open_client();
    seen->asked = real_now();
    take(cache, "job", TTL_MS);
    seen->taken = real_now();
    raise(SIGKILL);
}

static void wait_for_the_lock(void)
{
    cache_client *cache = open_client();
    cache_lock *lock = cache_lock_new(cache, &request, "job", TTL_MS);
    require(lock);
    for (;; usleep(5000)) {
        cache_time before = real_now();
        cache_result result = cache_lock_try(lock, &request);
        require(result != CACHE_ERROR);
        if (result == CACHE_OK)
            break;
        seen->last_refused = before;
    }
    seen->freed = real_now();
    cache_lock_free(lock);
    cache_close(cache);
}

static void drop_space(void)
{
    const cache_driver *driver = load_driver();
    require(!driver->drop || driver->drop(&(cache_call){PATIENCE_MS, ""}, &config) == CACHE_OK);
}

/* The parent */

static pid_t spawn(void (*job)(void))
{
    pid_t child = fork();
    if (child == 0) {
        job();
        _exit(0);
    }
    assert_true(child > 0);
    return child;
}

static int status_of(pid_t child)
{
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

TEST(a_counter_guarded_by_a_lock_loses_no_update)
{
    pid_t workers[WORKERS];
    int failures = 0;
    for (int i = 0; i < WORKERS; i++)
        workers[i] = spawn(count_up);
    for (int i = 0; i < WORKERS; i++)
        failures += status_of(workers[i]) != 0;
    assert_int_equal(failures, 0);
    assert_int_equal(status_of(spawn(report_counter)), 0);
    assert_int_equal(seen->counter, WORKERS * ROUNDS);
}

/* Each bound is read on the safe side of its call, so a slow machine cannot fail this. */
TEST(a_killed_holder_frees_its_lock_at_its_ttl)
{
    int status = status_of(spawn(die_holding_the_lock));
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
    assert_int_equal(status_of(spawn(wait_for_the_lock)), 0);
    assert_true(seen->freed >= seen->asked + TTL_MS);
    assert_true(seen->last_refused < seen->taken + TTL_MS + GRAIN_MS);
}

int main(int argc, char **argv)
{
    if (argc < 2 || argc > 3) {
        fprintf(stderr, "usage: %s PLUGIN [TARGET]\n", argv[0]);
        return 2;
    }
    plugin = argv[1];
    config.target = argv[2];
    snprintf(space, sizeof space, "locks_%d_%lld", (int)getpid(), (long long)real_now());
    seen = mmap(NULL, sizeof *seen, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (seen == MAP_FAILED || !mkdtemp(dir)) {
        perror(argv[0]);
        return 2;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_counter_guarded_by_a_lock_loses_no_update),
        cmocka_unit_test(a_killed_holder_frees_its_lock_at_its_ttl),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    failures += status_of(spawn(drop_space)) != 0;
    rmdir(dir);
    return failures != 0;
}
