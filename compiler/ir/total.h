/* How much of a type a request comes to, once its counts are multiplied. */
#ifndef JSL_IR_TOTAL_H
#define JSL_IR_TOTAL_H

#include "compiler/ir/program.h"

/* An amount with a unit is counted in its dimension's smallest one: bytes, watts, Mbps. */
typedef struct {
    long double least, most; /* they differ for ranges and alternatives; `most` may be infinite */
    const Unit *unit;        /* one that the request uses, or NULL */
    const Resource *first;   /* of that type; NULL if the request names none */
} Total;

/*
 * Only what is named counts: not what comes with a whole node, nor what is taken through `via`. What is asked
 * `per node` counts for one node at the least, and for as many as the slots could spread over at the most.
 */
Total resources_total(const Resources *resources, const char *type);

/* How many nodes the request lands on, whether it names them or not. */
Total resources_nodes(const Resources *resources);

/* "4", "2..8", "64GiB..", in the largest unit of its kind that keeps it whole. */
void text_add_total(Text *text, Total total);

/* The nearest batch around a job that has a time limit; or NULL. */
const Job *job_timed_batch(const Job *job);

#endif
