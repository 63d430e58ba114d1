/* Counts what the calling thread asks of the heap, also from inside libc. */
#ifndef JSL_TESTS_MATCH_HEAP_COUNT_H
#define JSL_TESTS_MATCH_HEAP_COUNT_H

/* Allocations and reallocations so far; only a difference of two readings means anything. */
unsigned long heap_count(void);

#endif
