/* Reads the words of a reason back into a job, as a person would, knowing nothing of how they came about. */
#ifndef JSL_TESTS_EXPLAIN_READING_H
#define JSL_TESTS_EXPLAIN_READING_H

#include "tests/unit/runtime/match/oracle/model.h"

typedef enum {
    SAYS_NOTHING_KNOWN,
    SAYS_TOO_MUCH, /* to be quoted in full */
    SAYS_LACKING,  /* the cluster has no such type or link, or none passes a test */
    SAYS_BUDGET,   /* a budget of `room` is less than the `total` inside it */
    SAYS_COMMON,   /* the blamed flow can be `room` */
    SAYS_REFUSED,  /* the part does not fit */
    SAYS_ROOM,     /* there is room for `room` of the part's first request */
    SAYS_ROOM_IN,  /* for `room` of some `kind` in any one `container` */
    SAYS_TOTAL,    /* the part asks for a `total` of some `kind`, and can reach `room` */
    SAYS_CAPACITY, /* the cluster, or its largest `container`, has `room` of a `kind`, and `total` are asked
                    */
    SAYING_COUNT
} Saying;

/* Amounts are in the cluster's units. A slot is of the kind ROOT. */
typedef struct {
    Saying saying;
    ModelJob part; /* without a constraint */
    Kind kind, container;
    int room, total;
    bool names_constraint;
} Reading;

Reading read_reason(const char *text);

#endif
