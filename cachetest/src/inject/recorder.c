#include "inject/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    WRITER_LIMIT = 64
};

/* A write that syncs itself. The kernel does not say when it is done, but its thread's next call
 * does. */
typedef struct synced_write {
    uint32_t thread;
    struct stat file;
    uint64_t from, to;
} synced_write;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the recording */
static struct recording {
    ct_disk *disk;
    bool out_of_process;
    bool uses_a_ring, has_synced_a_file;
    synced_write writes[WRITER_LIMIT];
    size_t write_count;
} recording;

static void sync_file(const struct stat *file, uint64_t from, uint64_t to)
{
    recording.has_synced_a_file |= S_ISREG(file->st_mode);
    ct_disk_sync(recording.disk, file, from, to);
}

static void finish_writes(uint32_t thread)
{
    for (size_t i = recording.write_count; i-- > 0;) {
        synced_write *write = &recording.writes[i];
        sync_file(&write->file, write->from, write->to);
        if (write->thread == thread)
            *write = recording.writes[--recording.write_count];
    }
}

void ct_start_recording(const char *folder, bool out_of_process)
{
    pthread_mutex_lock(&lock);
    recording = (struct recording){ct_disk_new(folder), out_of_process};
    pthread_mutex_unlock(&lock);
}

bool ct_is_recording(void)
{
    return recording.disk;
}

ct_disk *ct_stop_recording(void)
{
    pthread_mutex_lock(&lock);
    ct_disk *disk = recording.disk;
    if (disk)
        finish_writes(0);
    /* A runtime may have a ring for its event loop alone. */
    if (disk && recording.uses_a_ring && !(recording.out_of_process && recording.has_synced_a_file))
        ct_disk_doubt(disk, "it uses io_uring or kernel AIO, whose syncs cannot be seen");
    recording.disk = NULL;
    pthread_mutex_unlock(&lock);
    return disk;
}

static bool is_a_synced_write(const ct_syscall *call, ct_open_file *open)
{
    bool asks = call->request.data.nr == SYS_pwritev2 &&
                call->request.data.args[5] & (RWF_DSYNC | RWF_SYNC);
    return call->io == CT_IO_FILE_WRITE && ct_syscall_open_file(call, open) &&
           (open->flags & O_DSYNC || asks);
}

static bool is_a_sync(const ct_syscall *call)
{
    int number = call->request.data.nr;
    return number == SYS_fsync || number == SYS_fdatasync || number == SYS_sync ||
           number == SYS_syncfs || (number == SYS_msync && call->request.data.args[2] & MS_SYNC);
}

bool ct_syscall_syncs(const ct_syscall *call)
{
    return is_a_sync(call) || is_a_synced_write(call, &(ct_open_file){0});
}

/* False for a descriptor that is not open, and for a process that has just been killed. */
static bool stat_descriptor(const ct_syscall *call, struct stat *file)
{
    char link[64];
    CT_FORMAT(link, "/proc/%u/fd/%d", call->request.pid, (int)call->request.data.args[0]);
    if (stat(link, file) == 0)
        return true;
    if (errno != ENOENT && errno != ESRCH && ct_syscall_is_waiting(call))
        ct_disk_doubt(recording.disk, "/proc does not show its descriptors");
    return false;
}

/* The kernel would refuse an address within a page. */
static void sync_mapping(const ct_syscall *call)
{
    const uint64_t from = call->request.data.args[0], to = from + call->request.data.args[1];
    char line[PATH_MAX + 128];
    CT_FORMAT(line, "/proc/%u/maps", call->request.pid);
    FILE *maps = fopen(line, "re");
    if (!maps && ct_syscall_is_waiting(call))
        ct_disk_doubt(recording.disk, "/proc does not show its mappings");
    while (maps && from % (uint64_t)getpagesize() == 0 && fgets(line, sizeof line, maps)) {
        /* START-END rw-s OFFSET DEVICE INODE PATH */
        char *rest = line;
        uint64_t start = strtoull(rest, &rest, 16);
        uint64_t end = strtoull(rest + 1, &rest, 16);
        bool is_shared = rest[4] == 's';
        uint64_t offset = strtoull(rest + 5, &rest, 16);
        char *path = strchr(rest, '/');
        struct stat file;
        rest[strcspn(rest, "\n")] = '\0';
        if (is_shared && start < to && from < end && path && stat(path, &file) == 0)
            sync_file(&file, offset + CT_MAX(from, start) - start,
                      offset + CT_MIN(to, end) - start);
    }
    if (maps)
        fclose(maps);
}

/* The power fails before the write has been synced, so any part of it may be there. */
static void write_in_its_place(const ct_syscall *call, uint64_t offset)
{
    size_t size = 0;
    uint8_t *bytes = ct_syscall_payload(call, &size);
    int fd = bytes ? ct_syscall_reopen(call) : -1;
    if (fd >= 0) {
        (void)!pwrite(fd, bytes, size, (off_t)offset); /* any part of it will do */
        close(fd);
    }
    free(bytes);
}

static bool is_made_despite(ct_action action)
{
    return ct_actions[action].effect != CT_KILLS_IT && !ct_actions[action].error;
}

static void record_write(const ct_syscall *call, const struct stat *file, ct_action action)
{
    const __u64 *args = call->request.data.args;
    ct_open_file open;
    ct_disk_expect(recording.disk, file, CT_WRITE);
    if (!S_ISREG(file->st_mode) || !is_a_synced_write(call, &open))
        return;
    bool appends =
        open.flags & O_APPEND || (call->request.data.nr == SYS_pwritev2 && args[5] & RWF_APPEND);
    uint64_t from = (uint64_t)(appends ? file->st_size : open.offset);
    from = call->positioned && !appends ? args[3] : from;
    uint64_t to = call->buffers == CT_ONE_BUFFER && !appends ? from + args[2] : CT_END_OF_FILE;
    if (action == CT_CUT)
        write_in_its_place(call, from);
    else if (recording.write_count == WRITER_LIMIT)
        ct_disk_doubt(recording.disk, "too many of its threads write with O_SYNC");
    else if (is_made_despite(action))
        recording.writes[recording.write_count++] =
            (synced_write){call->request.pid, *file, from, to};
}

static void record_sync(const ct_syscall *call, ct_action action)
{
    int number = call->request.data.nr;
    struct stat file;
    bool has_a_file =
        (number == SYS_fsync || number == SYS_fdatasync) && stat_descriptor(call, &file);
    if (has_a_file && ct_actions[action].error)
        ct_disk_fail_sync(recording.disk, &file);
    if (!is_made_despite(action))
        return;
    if (has_a_file)
        sync_file(&file, 0, CT_END_OF_FILE);
    else if (number == SYS_msync)
        sync_mapping(call);
    else if (number == SYS_sync || number == SYS_syncfs)
        ct_disk_sync_all(recording.disk);
}

static void record(const ct_syscall *call, ct_action action)
{
    int number = call->request.data.nr;
    bool punches = number == SYS_fallocate && call->request.data.args[1] & ~FALLOC_FL_KEEP_SIZE;
    struct stat file;
    finish_writes(call->request.pid);
    recording.uses_a_ring |= number == SYS_io_uring_enter || number == SYS_io_submit;
    if (is_a_sync(call))
        record_sync(call, action);
    else if (call->io == CT_IO_OPEN || call->io == CT_IO_PATH)
        ct_disk_expect_name(recording.disk);
    else if (call->io == CT_IO_FILE_WRITE && stat_descriptor(call, &file))
        record_write(call, &file, action);
    else if ((number == SYS_ftruncate || number == SYS_fallocate) && stat_descriptor(call, &file))
        ct_disk_expect(recording.disk, &file, punches ? CT_PUNCH : CT_RESIZE);
}

void ct_record_syscall(const ct_syscall *call, ct_action action)
{
    pthread_mutex_lock(&lock);
    if (recording.disk)
        record(call, action);
    pthread_mutex_unlock(&lock);
}
