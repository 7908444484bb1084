/* Slow work under a lock that renews itself, and a resource that turns away a late holder. */
#include <cachetest/cache.h>

#include <stdio.h>
#include <unistd.h>

typedef struct job {
    cache_client *cache;
    cache_request request;
    int number;
    int64_t token;
} job;

/* The resource. A real one makes the comparison and the write in one step. */
static void write_export(const job *j)
{
    static int64_t highest_token;
    bool accepted = j->token >= highest_token;
    if (accepted)
        highest_token = j->token;
    printf("export %d %s\n", j->number, accepted ? "written" : "refused");
}

static void stop_work(void *user)
{
    job *j = user;
    cache_cancel(j->cache, &j->request);
}

static cache_result export_under(cache_lock *lock, job *j)
{
    cache_result result = cache_lock_keep_alive(lock, &j->request, stop_work, j);
    if (result == CACHE_OK)
        result = cache_lock_token(lock, &j->request, &j->token);
    for (int page = 0; result == CACHE_OK && page < 10; page++) {
        usleep(5000); /* stands for a piece of the work */
        result = cache_check(j->cache, &j->request);
    }
    if (result == CACHE_OK)
        write_export(j);
    return result;
}

static bool run(job *j)
{
    cache_lock *lock = cache_lock_new(j->cache, &j->request, "export", 10000);
    cache_result result = lock ? cache_lock_wait(lock, &j->request) : CACHE_ERROR;
    if (result == CACHE_OK) {
        result = export_under(lock, j);
        cache_lock_release(lock, &(cache_request){0});
    }
    if (result != CACHE_OK)
        fprintf(stderr, "error: %s\n", result == CACHE_NO ? "the lock is lost" : j->request.error);
    cache_lock_free(lock);
    return result == CACHE_OK;
}

int main(void)
{
    cache_request request = {0};
    cache_client *cache = cache_open(&request, NULL);
    if (!cache) {
        fprintf(stderr, "error: %s\n", request.error);
        return 1;
    }
    job first = {cache, .number = 1}, second = {cache, .number = 2};
    bool ok = run(&first) && run(&second);
    if (ok)
        write_export(&first); /* as if it had been held up on its way */
    cache_close(cache);
    return !ok;
}
