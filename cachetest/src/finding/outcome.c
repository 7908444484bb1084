#include "finding/outcome.h"

bool ct_supersedes(const ct_failure *later, const ct_failure *deviation)
{
    if (later->blame.deviation)
        return deviation->blame.alternatives & CT_JUST(later->blame.deviation);
    return ct_deviation_rows[deviation->blame.deviation].is_mimicked &&
           later->violation == deviation->violation;
}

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
        [CT_POWER_CUTS] = "power cuts",
        [CT_DISRUPTIONS] = "disruptions",
        [CT_FAILING_IO] = "failing I/O",
        [CT_FAKE_CLOCK] = "a moved machine clock",
        [CT_HEAP_WATCH] = "a memory gauge",
    };
    return names[technique];
}

const char *ct_habit_name(ct_habit habit)
{
    static const char *const names[CT_HABIT_COUNT] = {
        [CT_WAITS_PAST_TIMEOUT] = "waits-past-timeout",
        [CT_KEEPS_DELETED_KEYS] = "keeps-deleted-keys",
        [CT_LEAVES_FILES] = "leaves-files",
        [CT_FOLDER_GROWS] = "folder-grows",
        [CT_LEAVES_ZOMBIES] = "unreaped-children",
    };
    return names[habit];
}
