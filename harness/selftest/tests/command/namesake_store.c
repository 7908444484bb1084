/* The memory store, beside functions that have the names of those in the command's libraries. */
#include <cachetest/stores.h>

#include <stdlib.h>

#define NAMESAKE(name, answer)                             \
    __attribute__((visibility("default"))) int name(void); \
    int name(void)                                         \
    {                                                      \
        return answer;                                     \
    }

NAMESAKE(json_object, 1)
NAMESAKE(g_random_int, 2)
NAMESAKE(yajl_version, 3)
NAMESAKE(gethostid, 4)

static int (*volatile through_a_pointer)(void) = yajl_version;

__attribute__((constructor)) static void call_them(void)
{
    if (json_object() != 1 || g_random_int() != 2 || through_a_pointer() != 3 || gethostid() != 4)
        abort();
}

CACHE_STORE_EXPORT(cache_memory_driver)
