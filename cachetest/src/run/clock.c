#include "run/clock.h"

#include <fcntl.h>
#include <inttypes.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static bool injected(const ct_case *t)
{
    return !ct_claims(t, CACHE_OWN_CLOCK);
}

void ct_clock_reset(ct_case *t)
{
    /* A fixed time of day, off any round number, so that a failure repeats on any date. */
    const int64_t time_of_day = 11 * CT_HOUR + 7 * CT_MINUTE + 13 * CT_SECOND + 437;
    t->now = ct_machine_time() / CT_DAY * CT_DAY + 400 * CT_DAY + time_of_day;
    t->stage->origin = ct_now(t);
    t->longest_grace = t->traits->clock_grain_ms;
}

cache_time ct_now(const ct_case *t)
{
    return injected(t) ? t->now : ct_machine_time();
}

bool ct_clock_jumps(const ct_case *t)
{
    return injected(t) || t->stage->settings.clock_file[0];
}

int64_t ct_moment(const ct_case *t)
{
    return ct_clock_jumps(t) ? 2 * CT_SECOND : 60;
}

int64_t ct_shortest_life(const ct_case *t)
{
    return !injected(t) && t->stage->settings.remote ? 5 : 1;
}

cache_time ct_dead_by(const ct_case *t, cache_time expires)
{
    return injected(t) ? expires : expires + t->longest_grace;
}

bool ct_can_reach(const ct_case *t, cache_time time)
{
    int64_t longest_wait = ct_depth_of(t) == CT_DEEP ? 2 * CT_MINUTE : 4 * CT_SECOND;
    return time <= (ct_clock_jumps(t) ? CT_LAST_TIME : ct_now(t) + longest_wait);
}

cache_time ct_lapsed_by_machine(const ct_case *t)
{
    return injected(t) ? ct_machine_time() + CT_HOUR : 0;
}

bool ct_write_clock_file(const char *path, int64_t offset_us)
{
    char draft[PATH_MAX + 8];
    CT_FORMAT(draft, "%s.new", path);
    int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    int64_t size = imaxabs(offset_us);
    bool written = dprintf(fd, "%c%" PRId64 ".%06" PRId64 "\n", offset_us < 0 ? '-' : '+',
                           size / 1000000, size % 1000000) > 0;
    return close(fd) == 0 && written && rename(draft, path) == 0;
}

char **ct_faketime_variables(ct_faketime *block, const char *library, const char *clock_file)
{
    /* Other settings break a store's timed waits, or the times that it keeps on its files. */
    static char *const fixed[] = {"FAKETIME_NO_CACHE=1",
                                  "FAKETIME_DONT_FAKE_MONOTONIC=1",
                                  "FAKETIME_FORCE_MONOTONIC_FIX=0",
                                  "FAKETIME_DISABLE_SHM=1",
                                  "FAKE_UTIME=0",
                                  "NO_FAKE_STAT=1",
                                  NULL};
    const char *preloaded = getenv("LD_PRELOAD");
    CT_FORMAT(block->preload, "LD_PRELOAD=%s %s", preloaded ? preloaded : "", library);
    CT_FORMAT(block->file, "FAKETIME_TIMESTAMP_FILE=%s", clock_file);
    block->list[0] = block->preload;
    block->list[1] = block->file;
    memcpy(block->list + 2, fixed, sizeof fixed);
    return block->list;
}

void ct_clear_after_faketime(pid_t child)
{
    char name[48];
    CT_FORMAT(name, "/faketime_shm_%d", (int)child);
    shm_unlink(name);
    CT_FORMAT(name, "/faketime_sem_%d", (int)child);
    sem_unlink(name);
}

static int64_t machine_time_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * INT64_C(1000000) + now.tv_nsec / 1000;
}

static void drive_to(ct_case *t, cache_time time)
{
    t->host->clock_offset_us += time * 1000 - machine_time_us();
    if (!ct_write_clock_file(t->stage->settings.clock_file, t->host->clock_offset_us))
        ct_skip(t, "cannot write the file that moves the clock");
    ct_technique_used(t, CT_FAKE_CLOCK);
    /* The clock never comes back, and later cases need the years before 2038. */
    if (t->host->clock_offset_us > 2 * CT_YEAR * 1000)
        t->stage->spoiled = true;
}

void ct_move_to(ct_case *t, cache_time time)
{
    ct_need(t, ct_can_reach(t, time),
            ct_clock_jumps(t) ? "it would take the clock past the year 2200"
                              : "the store's own clock cannot be moved, and the wait is too long");
    if (injected(t)) {
        t->now = time;
        return;
    }
    if (ct_clock_jumps(t) && time > ct_now(t))
        drive_to(t, time);
    for (int64_t left; (left = time * 1000 - machine_time_us()) > 0;) {
        ct_sleep_us(CT_MIN(left, 100000));
        ct_beat(&t->stage->seats[0]);
    }
}
