/* Processors differ in speed from moment to moment, so what is compared runs on the same ones. */
#ifndef BENCH_PROCESSORS_H
#define BENCH_PROCESSORS_H

#include <sched.h>

/* Binds this thread to the nth of those that it may use, from 0. */
static inline void run_on_processor(int nth)
{
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    nth %= CPU_COUNT(&allowed);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, &allowed) && nth-- != 0)
            CPU_CLR(cpu, &allowed);
    }
    sched_setaffinity(0, sizeof allowed, &allowed);
}

#endif
