/* What must hold for any input at all. An input is a line of options and then a file. The line has
 * a character each for the format, the type, the column, the name and whether to seal, as fuzz.c
 * lists them; 00000 is all the defaults. */
#ifndef TESTS_TRACE_FUZZ_H
#define TESTS_TRACE_FUZZ_H

#include "transcript.h"

/* What went wrong, or NULL. */
const char *fuzz_check(blob input);
/* Makes the checksums of a trace right, as far as its blocks can be followed, so that a
 * mutation gets past them. */
void fuzz_seal(blob trace);

/* libFuzzer's entry point. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
