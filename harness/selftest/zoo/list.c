/* Prints a line for each specimen: its name, the promises it breaks, and what shows the fault. */
#include "zoo.h"

#include <stdio.h>

int main(void)
{
    for (const specimen *const *each = __start_specimens; each < __stop_specimens; each++)
        printf("%s\t%s\t%s\n", (*each)->name, (*each)->breaks, (*each)->needs);
    return 0;
}
