/* Where the frozen files and plug-ins are, as words for the shell. */
#ifndef CT_TESTS_RELEASED_H
#define CT_TESTS_RELEASED_H

#include "shell.h"

#define FROZEN "\"$SOURCE/harness/selftest/tests/released\""
#define LAWFUL "\"$BUILD/abi1/lawful.so\""
#define BROKEN "\"$BUILD/abi1/broken.so\"" /* its delete_if ignores the owner */

#endif
