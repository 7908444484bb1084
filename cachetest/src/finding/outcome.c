#include "finding/outcome.h"

const char *ct_technique_name(ct_technique technique)
{
    static const char *const names[CT_TECHNIQUE_COUNT] = {
        [CT_AT_LOCKS] = "pauses at locks",
        [CT_AT_SYSCALLS] = "pauses at system calls",
        [CT_IN_SINK] = "pauses in the sink",
        [CT_BY_INSTRUCTION] = "pauses by instruction",
        [CT_THROUGH_THE_BRIDGE] = "pauses inside the runtime",
        [CT_STRESS] = "stress",
        [CT_PROCESSES] = "other processes",
        [CT_KILLS] = "kills",
        [CT_FAILING_IO] = "failing I/O",
        [CT_FAKE_CLOCK] = "a moved machine clock",
        [CT_HEAP_WATCH] = "a memory gauge",
    };
    return names[technique];
}
