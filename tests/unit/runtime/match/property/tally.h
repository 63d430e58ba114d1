/* Counts what the stories reach: agreement means little if they never get to the hard cases. */
#ifndef JSL_TESTS_MATCH_PROPERTY_TALLY_H
#define JSL_TESTS_MATCH_PROPERTY_TALLY_H

#include "tests/unit/runtime/match/oracle/model.h"

enum { POLICY_COUNT = 6 };

/* What a job may have. */
typedef enum {
    ANY_JOB,
    WITH_RANGE,
    WITH_CHOICE,
    WITH_PER_NODE,
    WITH_CONSTRAINT,
    WITH_LINK_TO_TYPE,
    WITH_LINK_TO_LABEL,
    WITH_LINKED_AMOUNT,
    WITH_LINK_TEST,
    WITH_EXCLUSIVE_LINK,
    WITH_FLOW,
    WITH_BUDGET,
    WITH_JOB_FLOW,
    WITH_OTHER_TREE,
    FEATURE_COUNT
} Feature;

typedef struct {
    long verdicts[FEATURE_COUNT][JSLM_UNDECIDED + 1]; /* the oracle's */
    long grown, later_alternatives, releases;
    long moved[POLICY_COUNT]; /* placements that differ from the default policy's */
} Tally;

void tally_verdict(Tally *tally, const ModelJob *job, jslm_verdict verdict);
/* Fails the test unless every feature up to `last` often got every verdict, and every policy made a
 * difference. */
void tally_check_reach(const Tally *tally, Feature last);

#endif
