/*
 * Debian's libjansson.a reaches `stdin` in a way that a shared object cannot, so the portable build gives it
 * this instead. jansson only compares a stream with it, to fill the `source` of an error, which jsl never
 * reads.
 */
#include <stdio.h>

FILE *jansson_stdin;
