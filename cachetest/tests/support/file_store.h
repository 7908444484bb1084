/* A small shared and durable store, with a file for each row. Its target names its bugs. */
#ifndef CT_TESTS_FILE_STORE_H
#define CT_TESTS_FILE_STORE_H

#include <cachetest/store.h>

#define NO_BUG ""
#define SERVES_EXPIRED_ROWS "[serves expired rows]"
#define CUTS_LONG_VALUES "[cuts values at 8 bytes]"
#define LOSES_SHORT_VALUES "[loses values under 4 bytes]"
#define UNLOCKS_WITHIN_ADD "[add lets go of its lock]"
#define HIDES_WRITE_ERRORS "[hides write errors]"
#define WRITES_IN_PLACE "[writes in place]"
#define GOES_ON_UNLOCKED "[goes on if it cannot lock]"
#define DIES_IN_DELETE "[delete ends its process]"

extern const cache_driver file_store;

#endif
