/* cmocka, with the headers that it expects to come first. */
#ifndef CT_TESTING_H
#define CT_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Starts a test that needs no fixture. */
#define TEST(name) static void name(void **state __attribute__((unused)))

#endif
