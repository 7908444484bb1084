#include "processes.h"

#include <cachetest/stores.h>

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

_Atomic cache_time *shared_now;
bool store_is_minimal;

static const cache_driver *const sqlite = &cache_sqlite_driver;
static char dir[] = "/tmp/cache-processes-XXXXXX";
static const cache_config config = {.space = "cache", .dir = dir};
static bool stopping;

void *shared_zeros(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(memory != MAP_FAILED);
    return memory;
}

int processes_set_up(void **state)
{
    (void)state;
    shared_now = shared_zeros(sizeof *shared_now);
    *shared_now = INT64_C(4000000000000);
    return !mkdtemp(dir);
}

int processes_tear_down(void **state)
{
    (void)state;
    return sqlite->drop(&(cache_call){0}, &config) != CACHE_OK || rmdir(dir) != 0;
}

static const cache_driver *after_a_stop(void)
{
    if (stopping)
        raise(SIGSTOP);
    return sqlite;
}

static cache_result stepped_get(void *store, cache_call *call, const cache_key *key, cache_time now,
                                cache_sink sink)
{
    return after_a_stop()->get(store, call, key, now, sink);
}

static cache_result stepped_set(void *store, cache_call *call, const cache_key *key,
                                cache_value value, cache_time expires)
{
    return after_a_stop()->set(store, call, key, value, expires);
}

static cache_result stepped_add(void *store, cache_call *call, const cache_key *key,
                                cache_value value, cache_time expires, cache_time now)
{
    return after_a_stop()->add(store, call, key, value, expires, now);
}

static cache_result stepped_delete(void *store, cache_call *call, const cache_key *key)
{
    return after_a_stop()->delete_key(store, call, key);
}

static cache_result stepped_delete_if(void *store, cache_call *call, const cache_key *key,
                                      cache_value value)
{
    return after_a_stop()->delete_if(store, call, key, value);
}

static cache_time read_clock(void *user)
{
    (void)user;
    return *shared_now;
}

cache_client *open_client(void (*sleep)(void *user, int64_t ms))
{
    static cache_driver stepped;
    stepped = *sqlite;
    stepped.get = stepped_get;
    stepped.set = stepped_set;
    stepped.delete_key = stepped_delete;
    stepped.add = store_is_minimal ? NULL : stepped_add;
    stepped.delete_if = store_is_minimal ? NULL : stepped_delete_if;
    cache_options options = {&stepped, config, .manual_ticks = true,
                             .hooks = {.now = read_clock, .sleep = sleep}};
    cache_client *cache = cache_open(&(cache_request){0}, &options);
    assert_non_null(cache);
    return cache;
}

pid_t spawn(bool (*job)(void))
{
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        setenv("CMOCKA_TEST_ABORT", "1", 1); /* or a failure would go on to the next test here */
        _exit(!job());
    }
    assert_true(child > 0);
    return child;
}

void stop_at_each_call(void)
{
    stopping = true;
}

bool await_stop(pid_t *child)
{
    int status;
    assert_int_equal(waitpid(*child, &status, WUNTRACED), *child);
    if (WIFSTOPPED(status))
        return true;
    *child = 0;
    assert_int_equal(status, 0);
    return false;
}

bool step(pid_t *child)
{
    return *child && kill(*child, SIGCONT) == 0 && await_stop(child);
}

void run_to_the_end(pid_t *child)
{
    while (*child)
        step(child);
}

void kill_child(pid_t *child)
{
    if (*child && kill(*child, SIGKILL) == 0)
        waitpid(*child, NULL, 0);
    *child = 0;
}
