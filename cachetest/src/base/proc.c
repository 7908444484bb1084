#include "base/proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TEXT_SIZE = 4096
};

static int open_entry(pid_t pid, const char *name)
{
    char path[64];
    CT_FORMAT(path, "/proc/%d/task/%d/%s", pid, pid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static void read_entry(pid_t pid, const char *name, char text[static TEXT_SIZE])
{
    int fd = open_entry(pid, name);
    ssize_t size = fd < 0 ? 0 : read(fd, text, TEXT_SIZE - 1);
    text[CT_MAX(size, 0)] = '\0';
    if (fd >= 0)
        close(fd);
}

static uint64_t status_field(pid_t pid, const char *field, int base)
{
    char text[TEXT_SIZE];
    read_entry(pid, "status", text);
    char label[32];
    CT_FORMAT(label, "\n%s:", field);
    const char *line = strstr(text, label);
    return line ? strtoull(line + strlen(label), NULL, base) : UINT64_MAX;
}

int64_t ct_proc_status(pid_t pid, const char *field)
{
    return (int64_t)status_field(pid, field, 10);
}

int64_t ct_proc_memory_kills(void)
{
    static const char label[] = "\noom_kill ";
    char text[4 * TEXT_SIZE] = "";
    int fd = open("/proc/vmstat", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    ssize_t more;
    for (size_t size = 0; (more = read(fd, text + size, sizeof text - 1 - size)) > 0;)
        size += (size_t)more;
    close(fd);
    const char *line = strstr(text, label);
    return line ? strtoll(line + strlen(label), NULL, 10) : -1;
}

bool ct_thread_catches(pid_t thread, int signal)
{
    uint64_t caught = status_field(thread, "SigCgt", 16) & ~status_field(thread, "SigBlk", 16);
    return caught >> (signal - 1) & 1;
}

/* As ps shows it, or 0 if the thread is gone. */
static char state_of(pid_t thread)
{
    char text[TEXT_SIZE];
    read_entry(thread, "stat", text);
    const char *name_end = strrchr(text, ')');
    return (char)(name_end && name_end[1] ? name_end[2] : '\0');
}

bool ct_thread_asleep(pid_t thread)
{
    char state = state_of(thread);
    return state != 'R' && state != 'D';
}

void ct_ending_text(char *text, size_t capacity, int wait_status)
{
    if (WIFEXITED(wait_status)) {
        ct_format(text, capacity, "called exit(%d)", WEXITSTATUS(wait_status));
        return;
    }
    int signal = WTERMSIG(wait_status);
    const char *name = sigabbrev_np(signal);
    ct_format(text, capacity, "%s SIG%s", signal == SIGKILL ? "was killed by" : "crashed with",
              name ? name : "RT");
}

/* Counts the numbers in the folder that pass the test, if there is one, and closes the folder. */
static int64_t count_entries(int folder, bool (*test)(pid_t number))
{
    if (folder < 0)
        return 0;
    int64_t count = 0;
    _Alignas(struct dirent64) char entries[TEXT_SIZE];
    for (ssize_t size; (size = getdents64(folder, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < size; at += ((struct dirent64 *)(entries + at))->d_reclen) {
            const char *name = ((struct dirent64 *)(entries + at))->d_name;
            count += name[0] != '.' && (!test || test((pid_t)strtol(name, NULL, 10)));
        }
    }
    close(folder);
    return count;
}

static bool is_awake(pid_t thread)
{
    return !ct_thread_asleep(thread);
}

bool ct_process_asleep(pid_t pid)
{
    return count_entries(open_entry(pid, ".."), is_awake) == 0;
}

static bool is_lasting(pid_t thread)
{
    enum {
        FIELDS_TO_FLAGS = 7,
        EXITING = 4 /* the kernel's PF_EXITING */
    };
    char text[TEXT_SIZE];
    read_entry(thread, "stat", text);
    const char *field = strrchr(text, ')');
    for (int i = 0; field && i < FIELDS_TO_FLAGS; i++)
        field = strchr(field + 1, ' ');
    return field && !(strtoul(field, NULL, 10) & EXITING) && !strstr(text, "(" CT_HELPER_NAME ")");
}

int64_t ct_proc_lasting_threads(pid_t pid)
{
    return count_entries(open_entry(pid, ".."), is_lasting);
}

int64_t ct_proc_descriptors(pid_t pid)
{
    return count_entries(open_entry(pid, "fd"), NULL);
}

int64_t ct_proc_mapped_bytes(void)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    int64_t bytes = 0;
    char *line = NULL;
    for (size_t capacity = 0; maps && getline(&line, &capacity, maps) > 0;) {
        char *rest = line;
        uint64_t start = strtoull(rest, &rest, 16);
        uint64_t end = strtoull(rest + 1, &rest, 16);
        bytes += strncmp(rest, " ---", 4) == 0 ? 0 : (int64_t)(end - start);
    }
    free(line);
    if (maps)
        fclose(maps);
    return bytes;
}

size_t ct_proc_children(pid_t pid, pid_t *children, size_t capacity)
{
    char text[TEXT_SIZE];
    read_entry(pid, "children", text);
    size_t count = 0;
    char *rest = text;
    for (long child; count < capacity && (child = strtol(rest, &rest, 10)) > 0;)
        children[count++] = (pid_t)child;
    return count;
}

size_t ct_proc_family(pid_t pid, pid_t family[static CT_FAMILY_LIMIT])
{
    size_t count = 1;
    family[0] = pid;
    for (size_t i = 0; i < count; i++)
        count += ct_proc_children(family[i], family + count, CT_FAMILY_LIMIT - count);
    return count;
}

void ct_proc_each_thread(pid_t pid, void (*visit)(pid_t thread, void *context), void *context)
{
    pid_t processes[TEXT_SIZE / 4] = {pid};
    for (size_t i = 0, count = 1; i < count; i++) {
        char path[64];
        CT_FORMAT(path, "/proc/%d/task", processes[i]);
        DIR *threads = opendir(path);
        for (const struct dirent *entry; threads && (entry = readdir(threads));) {
            pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
            if (thread <= 0)
                continue;
            count += ct_proc_children(thread, processes + count, CT_COUNT(processes) - count);
            visit(thread, context);
        }
        if (threads)
            closedir(threads);
    }
}

static void count_zombie(pid_t thread, void *count)
{
    *(int64_t *)count += state_of(thread) == 'Z';
}

int64_t ct_proc_zombies(pid_t pid)
{
    int64_t count = 0;
    ct_proc_each_thread(pid, count_zombie, &count);
    return count;
}
