/* The memory store, with a process that notes each set in a log. Nothing reads it, so it may fail.
 */
#include <cachetest/stores.h>

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

static cache_result set(void *store, cache_call *call, const cache_key *key, cache_value value,
                        cache_time expires)
{
    pid_t logger = fork();
    if (logger == 0)
        _exit(write(open("audit", O_WRONLY | O_CREAT | O_APPEND, 0600), "set\n", 4) < 0);
    while (logger > 0 && waitpid(logger, NULL, 0) < 0 && errno == EINTR)
        continue;
    return cache_memory_driver.set(store, call, key, value, expires);
}

const cache_driver *cache_store_driver(void)
{
    static cache_driver driver;
    driver = cache_memory_driver;
    driver.name = "forking";
    driver.set = set;
    return &driver;
}
