/*
 * A fuzz target is a program made of a store, this library and an engine's main function. AFL++ or
 * libFuzzer feeds it bytes. Started as "TARGET serve VERSION" it is a worker of the command
 * instead, which is how a finding is shrunk and replayed with the same sanitizers.
 */
#ifndef FUZZ_TARGET_H
#define FUZZ_TARGET_H

#include <stddef.h>
#include <stdint.h>

/* Every fuzz target has these words in it. */
#define FUZZ_TARGET_MARK "this cachetest fuzz target"

/* The environment variable that holds the text for the store's open. */
#define FUZZ_TARGET_VARIABLE "CACHETEST_TARGET"

/* The one that names the deviations to go past, with spaces or commas between. */
#define FUZZ_ALLOW_VARIABLE "CACHETEST_ALLOW"

int LLVMFuzzerInitialize(int *argc, char ***argv);

/* Aborts, having printed the calls, if the program that the bytes decode to breaks a promise. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#endif
