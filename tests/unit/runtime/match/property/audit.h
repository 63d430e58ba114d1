/* Holds an allocation from the library to the oracle's rules. */
#ifndef JSL_TESTS_MATCH_PROPERTY_AUDIT_H
#define JSL_TESTS_MATCH_PROPERTY_AUDIT_H

#include "tests/unit/runtime/match/oracle/oracle.h"

typedef struct {
    Placement placement;
    Placement linked; /* the grants of edges, and of what is in their blocks */
    Counts counts;    /* 0 for what lies in an alternative not taken */
    Usage usage;
} Audit;

/* These return what is wrong, or NULL. */

/* Checks that the job got all it asked for and nothing it may not have, and fills in `audit`. */
const char *audit_allocation(const Situation *situation, const jslm_cluster *built,
                             const jslm_allocation *allocation, Audit *audit);
/* Then these, in turn. A flow has no grants to tell its count, so `best` does; without it, only bounds are
 * checked. */
const char *audit_links(const Situation *situation, const jslm_cluster *built,
                        const jslm_allocation *allocation, Audit *audit);
const char *audit_debits(const Situation *situation, const jslm_cluster *built,
                         const jslm_allocation *allocation, const Counts *best, Audit *audit);
/* Checks that Rv1 lists exactly the cores and GPUs of an allocation. */
const char *audit_rv1(const ModelCluster *cluster, const Usage *usage, const char *text);

#endif
