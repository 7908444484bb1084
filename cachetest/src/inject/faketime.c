#include "inject/faketime.h"

#include <fcntl.h>
#include <inttypes.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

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
                                  "CACHETEST_MOVED_CLOCK=1", /* for the command's wait hooks */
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
