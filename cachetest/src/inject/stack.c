#include "inject/stack.h"

#include "base/futex.h"
#include "base/proc.h"
#include "inject/watch.h"

#include <errno.h>
#include <inttypes.h>
#include <link.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

#define STACK_SIGNAL (SIGRTMAX - 2) /* valgrind keeps the last for itself */

static ct_stacks *reported;
static uint32_t count_before_asking;
static pid_t reporter; /* and not a copy that the store has forked */

static _Unwind_Reason_Code take_frame(struct _Unwind_Context *frame, void *argument)
{
    ct_trace *trace = argument;
    int was_interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(frame, &was_interrupted);
    if (was_interrupted)
        trace->depth = 0;
    /* A return address is just past its call, which may be on the next line. */
    trace->at[trace->depth++] = address - !was_interrupted;
    return trace->depth < CT_STACK_DEPTH ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void ct_trace_take(ct_trace *trace)
{
    ct_mailbox *hooked = ct_hooked; /* the unwinder's own locks are no points */
    ct_hooked = NULL;
    trace->depth = 0;
    _Unwind_Backtrace(take_frame, trace);
    ct_hooked = hooked;
}

typedef struct frame {
    uintptr_t address; /* in memory, and once the path is known, in that file */
    const char *path;  /* empty for the program itself, which is the kit */
} frame;

static int find_file(struct dl_phdr_info *object, size_t size, void *argument)
{
    (void)size;
    frame *f = argument;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            f->address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            *f = (frame){f->address - object->dlpi_addr, object->dlpi_name};
            return 1;
        }
    }
    return 0;
}

/* A plug-in may be installed there too, but its name has no version. */
bool ct_is_system_library(const char *path)
{
    return strstr(path, ".so.") && (path[0] != '/' || strncmp(path, "/lib", strlen("/lib")) == 0 ||
                                    strncmp(path, "/usr/", strlen("/usr/")) == 0);
}

static void write_frame(char *frames, frame f, const char **latest_path)
{
    if (strlen(frames) + strlen(f.path) + sizeof "+0x0123456789abcdef\n" <= CT_FRAMES_SIZE)
        ct_append(frames, CT_FRAMES_SIZE, "%s+0x%" PRIxPTR "\n",
                  f.path == *latest_path ? "" : f.path, f.address);
    *latest_path = f.path;
}

bool ct_trace_write(const ct_trace *trace, char frames[static CT_FRAMES_SIZE])
{
    const char *latest_path = NULL;
    frame library = {0};
    bool is_in_a_call = false;
    frames[0] = '\0';
    for (size_t i = 0; i < trace->depth; i++) {
        frame f = {trace->at[i], NULL};
        dl_iterate_phdr(find_file, &f);
        if (!f.path || !*f.path) {
            is_in_a_call |= f.path && frames[0];
        } else if (ct_is_system_library(f.path)) {
            library = f;
        } else {
            if (library.path && !frames[0])
                write_frame(frames, library, &latest_path);
            write_frame(frames, f, &latest_path);
        }
    }
    return is_in_a_call;
}

bool ct_write_stack(char frames[static CT_FRAMES_SIZE])
{
    ct_trace trace;
    ct_trace_take(&trace);
    return ct_trace_write(&trace, frames);
}

static void report_stack(void)
{
    if (getpid() != reporter)
        return;
    ct_stack stack;
    stack.is_in_a_call = ct_write_stack(stack.frames);
    uint32_t index = stack.frames[0] ? atomic_fetch_add(&reported->count, 1) : CT_STACK_LIMIT;
    if (index < CT_STACK_LIMIT)
        reported->of[index] = stack;
    atomic_fetch_add(&reported->answers, 1);
    ct_futex_wake(&reported->answers);
}

static void on_request(int number)
{
    (void)number;
    int error = errno;
    report_stack();
    errno = error;
}

/* The signal is blocked until this returns, and has its usual effect again by then. */
static void on_crash(int number)
{
    report_stack();
    signal(number, SIG_DFL);
    raise(number);
}

/* A sanitizer's handler says more, and stays. */
static void handle(int number, void (*handler)(int))
{
    struct sigaction action = {0};
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_DFL)
        sigaction(number,
                  &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK | SA_RESTART},
                  NULL);
}

void ct_report_stacks_to(ct_stacks *stacks)
{
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL};
    static char after_an_overflow[256 * CT_KIB];
    reported = stacks;
    reporter = getpid();
    if (!CT_SANITIZED)
        sigaltstack(&(stack_t){after_an_overflow, .ss_size = sizeof after_an_overflow}, NULL);
    for (size_t i = 0; i < CT_COUNT(crashes); i++)
        handle(crashes[i], on_crash);
    handle(STACK_SIGNAL, on_request);
    atexit(report_stack);
}

bool ct_ask_for_stack(pid_t thread)
{
    count_before_asking = reported ? reported->count : 0;
    return ct_thread_catches(thread, STACK_SIGNAL) &&
           tgkill((pid_t)ct_proc_status(thread, "Tgid"), thread, STACK_SIGNAL) == 0;
}

void ct_take_back_stack(char frames[static CT_FRAMES_SIZE])
{
    if (reported && atomic_exchange(&reported->count, count_before_asking) > count_before_asking)
        memcpy(frames, reported->of[count_before_asking % CT_STACK_LIMIT].frames, CT_FRAMES_SIZE);
}
