/* The memory store, but for the bad habit that $HABIT names, and any in $OTHER_HABIT. */
#include <cachetest/stores.h>

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static char target[256];

static bool has_habit(const char *name)
{
    const char *habit = getenv("HABIT");
    const char *other = getenv("OTHER_HABIT");
    return (habit && strcmp(habit, name) == 0) || (other && strcmp(other, name) == 0);
}

/* With $SPACES, each space is a file there until it is dropped. */
static void mark_space(const char *space, bool exists)
{
    char path[512];
    snprintf(path, sizeof path, "%s/%s", getenv("SPACES") ? getenv("SPACES") : "", space);
    if (getenv("SPACES") && exists)
        close(open(path, O_CREAT | O_WRONLY, 0600));
    else if (getenv("SPACES"))
        unlink(path);
}

static bool has_server(void)
{
    return has_habit("has-a-server") || has_habit("loses-its-server");
}

/* The server is gone once the file that the target names exists. */
static bool reaches_server(cache_call *call)
{
    if (!has_server())
        return true;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0) {
        send(ends[0], "", 1, MSG_NOSIGNAL);
        close(ends[0]);
        close(ends[1]);
    }
    if (access(target, F_OK) != 0)
        return true;
    snprintf(call->error, sizeof call->error, "connection refused");
    return false;
}

static cache_result open_store(cache_call *call, const cache_config *config, void **store)
{
    snprintf(target, sizeof target, "%s", config->target ? config->target : "");
    if (has_habit("refuses-to-open")) {
        snprintf(call->error, sizeof call->error, "no answer from %.200s", target);
        return CACHE_ERROR;
    }
    if (has_habit("crashes-in-open"))
        raise(SIGSEGV);
    mark_space(config->space, true);
    return cache_memory_driver.open(call, &(cache_config){NULL, config->space, config->dir}, store);
}

static cache_result drop(cache_call *call, const cache_config *config)
{
    (void)call;
    mark_space(config->space, false);
    return CACHE_OK;
}

/* With $STARTED, the file holds the ids of a process that left the session, and of this one. */
static void hang(void)
{
    pid_t daemon = fork();
    if (daemon == 0)
        setsid();
    FILE *started = daemon && getenv("STARTED") ? fopen(getenv("STARTED"), "a") : NULL;
    if (started) {
        fprintf(started, "%d %d\n", daemon, getpid());
        fclose(started);
    }
    for (;;)
        pause();
}

static void misuse_memory(void)
{
    char *volatile block = malloc(8);
    if (has_habit("leaks")) {
        block = NULL;
        return; /* NOLINT(clang-analyzer-unix.Malloc) */
    }
    free(block);
    if (has_habit("reads-freed-memory"))
        target[0] = block[0]; /* NOLINT(clang-analyzer-unix.Malloc) */
}

/* With $ONCE, only the call that makes that file does. */
static bool may_misbehave(void)
{
    const char *path = getenv("ONCE");
    return !path || close(open(path, O_CREAT | O_EXCL | O_WRONLY, 0600)) == 0;
}

/* In a file that the test has put in the place of /proc/vmstat. */
static void count_a_kill(void)
{
    int fd = open("vmstat", O_WRONLY);
    dprintf(fd, "pgfault 1\noom_kill 4\n");
    close(fd);
}

static cache_result delete_key(void *store, cache_call *call, const cache_key *key)
{
    if (has_habit("crashes")) {
        printf("about to fall \033[2J over %s\n", target);
        raise(SIGSEGV);
    }
    if (has_habit("is-killed-for-memory"))
        count_a_kill();
    if (has_habit("is-killed") || has_habit("is-killed-for-memory"))
        raise(SIGKILL);
    if (has_habit("is-over-quota")) {
        snprintf(call->error, sizeof call->error, "write: %s", strerror(EDQUOT));
        return CACHE_ERROR;
    }
    if (has_habit("exits"))
        exit(0);
    if (has_habit("hangs"))
        hang();
    if (has_habit("prints"))
        printf("{\"verdict\": \"fail\"\nnot ok 1 </testcase>\xff");
    if (has_habit("rants")) {
        memset(call->error, '&', sizeof call->error); /* with no terminator */
        static const char rant[] = "<script>alert(1)</script>\033[2J\xff\nok 1 ]]>\"";
        memcpy(call->error, rant, sizeof rant - 1);
        return CACHE_ERROR;
    }
    if (has_habit("quotes-its-target")) {
        snprintf(call->error, sizeof call->error, "lost %.200s", target);
        return CACHE_ERROR;
    }
    if (has_habit("loses-its-server"))
        close(open(target, O_CREAT | O_WRONLY, 0600));
    if (!reaches_server(call))
        return CACHE_ERROR;
    misuse_memory();
    return has_habit("deletes-nothing") && may_misbehave()
               ? CACHE_OK
               : cache_memory_driver.delete_key(store, call, key);
}

static cache_result set(void *store, cache_call *call, const cache_key *key, cache_value value,
                        cache_time expires)
{
    if (!reaches_server(call))
        return CACHE_ERROR;
    if (has_habit("dawdles"))
        usleep(50000);
    if (has_habit("clips-values") && value.size > 255)
        value.size = 255;
    return cache_memory_driver.set(store, call, key, value, expires);
}

const cache_driver *cache_store_driver(void)
{
    static cache_driver driver;
    driver = cache_memory_driver;
    driver.name = has_habit("rants") ? "<b>\033[1m\xff&" : "awkward";
    driver.abi += has_habit("from-the-future");
    driver.open = open_store;
    driver.drop = drop;
    if (has_habit("dawdles") || has_habit("clips-values") || has_server())
        driver.set = set;
    driver.delete_key = delete_key;
    if (has_habit("has-no-get"))
        driver.get = NULL;
    if (has_habit("has-no-add"))
        driver.add = NULL;
    return &driver;
}
