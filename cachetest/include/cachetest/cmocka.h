/*
 * The kit's cases as cmocka tests, for a store that is linked into the test program.
 * The library is cachetest::cmocka in CMake, and cachetest-cmocka in pkg-config.
 */
#ifndef CACHETEST_CMOCKA_H
#define CACHETEST_CMOCKA_H

#include <cachetest/store.h>

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How long the cases search. */
typedef enum cachetest_depth {
    CACHETEST_STANDARD,
    CACHETEST_QUICK,
    CACHETEST_DEEP
} cachetest_depth;

/* Zero is the default of every field. Later versions append fields, so set them by name. */
typedef struct cachetest_options {
    const char *target; /* for the store's open */
    const char *only;   /* promises or globs of case ids, with spaces between; each must match */
    const char *skip;   /* the same, for cases to leave out */
    uint64_t seed;
    cachetest_depth depth;
    bool partial; /* accept a driver with no add or no delete_if */

    /* cmocka fixtures. The state that they leave for a test is the store's config->context. */
    int (*group_setup)(void **state);
    int (*group_teardown)(void **state);
    int (*setup)(void **state);
    int (*teardown)(void **state);

    const char *allow; /* deviations, with spaces between, that are printed but fail no test */
} cachetest_options;

/*
 * Runs one cmocka group, with a test for each case. Call it where cmocka_run_group_tests would go:
 * outside any test, and on one thread at a time. options may be NULL.
 * Returns 0 if some case passed and none failed, and otherwise 1.
 */
int cachetest_run_cmocka(const cache_driver *driver, const cachetest_options *options);

#ifdef __cplusplus
}
#endif

#endif
