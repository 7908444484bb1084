/* Fails each allocation in turn. The linker sends the library's allocations here. */
#include "testing.h"

#include <cachetest/entry.h>
#include <cachetest/json.h>
#include <cachetest/near.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static long allocations, failing_one, live;

static bool refuse(void)
{
    if (++allocations != failing_one)
        return false;
    errno = ENOMEM;
    return true;
}

#define WRAP(name, parameters, arguments, is_new) \
    void *__real_##name parameters;               \
    void *__wrap_##name parameters;               \
    void *__wrap_##name parameters                \
    {                                             \
        if (refuse())                             \
            return NULL;                          \
        live += (is_new);                         \
        return __real_##name arguments;           \
    }

WRAP(malloc, (size_t size), (size), 1)
WRAP(calloc, (size_t count, size_t size), (count, size), 1)
WRAP(realloc, (void *old, size_t size), (old, size), !old)
WRAP(aligned_alloc, (size_t alignment, size_t size), (alignment, size), 1)

void __real_free(void *block);
void __wrap_free(void *block);
void __wrap_free(void *block)
{
    live -= block != NULL;
    __real_free(block);
}

static char large[2000] = "larger than a buffer holds without allocating";
static cache_request request;
static int errors;

static bool worked(bool ok)
{
    if (!ok) {
        assert_string_equal(request.error, "out of memory");
        request = (cache_request){0};
        errors++;
    }
    return ok;
}

static cache_result load_large(void *user, cache_request *r, void *value)
{
    (void)user;
    cache_bytes *bytes = value;
    *bytes = (cache_bytes){malloc(sizeof large), sizeof large};
    if (bytes->data)
        memcpy(bytes->data, large, sizeof large);
    else
        strcpy(r->error, "out of memory");
    return bytes->data ? CACHE_OK : CACHE_ERROR;
}

static void check_large(cache_result result, cache_bytes *bytes)
{
    if (!worked(result != CACHE_ERROR))
        return;
    assert_int_equal(result, CACHE_OK);
    assert_int_equal(bytes->size, sizeof large);
    assert_memory_equal(bytes->data, large, sizeof large);
    free(bytes->data);
}

static void use_values(cache_client *cache)
{
    cache_bytes in = {large, sizeof large}, out;
    if (worked(cache_set(cache, &request, "a", 60000, &cache_raw, &in) == CACHE_OK))
        check_large(cache_get(cache, &request, "a", &cache_raw, &out), &out);
    worked(cache_delete(cache, &request, "a") == CACHE_OK);
    for (int i = 0; i < 2; i++)
        check_large(cache_remember(cache, &request, "a", 60000, &cache_raw, &out, load_large, NULL),
                    &out);
}

static void use_json(cache_client *cache)
{
    cache_bytes text = {"[1,{\"a\":\"b\"}]", 13};
    json_t *json;
    if (!worked(cache_set(cache, &request, "j", 60000, &cache_raw, &text) == CACHE_OK))
        return;
    cache_result result = cache_get(cache, &request, "j", &cache_json_array, &json);
    assert_int_not_equal(result, CACHE_NO);
    if (!worked(result == CACHE_OK))
        return;
    worked(cache_set(cache, &request, "j", 60000, &cache_json_array, &json) == CACHE_OK);
    json_decref(json);
}

static void use_lock(cache_client *cache)
{
    cache_lock *lock = cache_lock_new(cache, &request, "a", 60000);
    if (worked(lock) && worked(cache_lock_try(lock, &request) == CACHE_OK)) {
        worked(cache_lock_token(lock, &request, &(int64_t){0}) == CACHE_OK);
        assert_int_equal(cache_lock_release(lock, &request), CACHE_OK);
    }
    cache_lock_free(lock);
}

static void use_entries(cache_client *cache)
{
    cache_policy policy = {.ttl_ms = 60000, .tags = (const char *[]){"t", NULL}, .stale_ms = 1};
    cache_bytes in = {large, sizeof large}, out;
    for (int i = 0; i < 2; i++)
        check_large(cache_entry_remember(cache, &request, "a", &policy, &cache_raw, &out,
                                         load_large, NULL, NULL),
                    &out);
    if (worked(cache_entry_set(cache, &request, "b", &policy, &cache_raw, &in) == CACHE_OK))
        check_large(cache_entry_get(cache, &request, "b", &cache_raw, &out), &out);
}

static void use_near(cache_client *cache)
{
    cache_near *near = cache_near_open(cache, &request, NULL);
    if (!worked(near))
        return;
    cache_bytes in = {large, sizeof large}, out;
    for (int i = 0; i < 3; i++) {
        check_large(
            cache_near_get(near, &request, "a", 60000, &cache_raw, &out, load_large, NULL, NULL),
            &out);
        if (i == 1)
            cache_near_clear(near);
    }
    worked(cache_near_put(near, &request, "b", 60000, &cache_raw, &in, NULL) == CACHE_OK);
    worked(cache_near_invalidate(near, &request, "b") == CACHE_OK);
    cache_near_close(near);
}

TEST(running_out_of_memory_is_an_error_and_leaks_nothing)
{
    json_set_alloc_funcs(__wrap_malloc, __wrap_free);
    do {
        allocations = 0;
        failing_one++;
        cache_client *cache = cache_open(&request, &(cache_options){.manual_ticks = true});
        if (worked(cache)) {
            use_values(cache);
            use_json(cache);
            use_lock(cache);
            use_entries(cache);
            use_near(cache);
        }
        cache_close(cache);
        assert_int_equal(live, 0);
    } while (allocations >= failing_one);
    assert_in_range(errors, 30, failing_one);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(running_out_of_memory_is_an_error_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
