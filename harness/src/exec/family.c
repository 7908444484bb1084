#include "exec/family.h"

#include <time.h>

exec_family exec_family_of(pid_t pid)
{
    exec_family family;
    family.count = ct_proc_family(pid, family.members);
    return family;
}

int64_t exec_family_cpu_us(const exec_family *family)
{
    int64_t used = 0;
    for (size_t i = 0; i < family->count; i++) {
        clockid_t clock;
        if (clock_getcpuclockid(family->members[i], &clock) == 0)
            used += ct_clock_us(clock);
    }
    return used;
}

bool exec_family_is_asleep(const exec_family *family)
{
    int64_t used = exec_family_cpu_us(family);
    for (size_t i = family->count; i-- > 0;) {
        if (!ct_process_asleep(family->members[i]))
            return false;
    }
    /* Or one that was still to be looked at may have woken one that had been. */
    return exec_family_cpu_us(family) == used;
}
