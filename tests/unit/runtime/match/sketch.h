/*
 * Clusters and jobs in one line each, for tests:  node 2 { core 4; memory 64GiB; gpu @model=a100 }
 * After a count may come a unit, "..", "..MAX", "!" (exclusive), "~" (shared), "/node", and @key=value (an
 * attribute, or a test; in a job also @key>value). "or { slot ...; slot ... }" is a choice.
 * In a job, "via storage rabbit" is an edge; "#r" after a count is a label, and "via storage #r" leads to it.
 * In a cluster, power is a flow pool; a panel supplies the PDUs beside or beneath it, a PDU or rabbit the
 * nodes.
 */
#ifndef JSL_TESTS_MATCH_SKETCH_H
#define JSL_TESTS_MATCH_SKETCH_H

#include "runtime/include/jslmatch.h"

typedef struct {
    jslm_cluster *cluster;
    jslm_state *state;
    jslm_workspace *workspace;
    const jslm_constraint *constraint; /* for the jobs that follow */
    jslm_match_options options;
    jslm_bind_options bind_options;
    jslm_result result; /* these three are of the latest job */
    jslm_reason reason;
    jslm_buffer rv1;
} Sketch;

Sketch sketch_cluster(const char *text);
void sketch_free(Sketch *sketch);
/* Each request's column is its place in the text. */
jslm_status sketch_plan(const char *text, const jslm_constraint *constraint, jslm_buffer *out,
                        jslm_error *error);
/* Without the sketch's constraint and options. The caller frees it. */
jslm_binding *sketch_bind(const Sketch *sketch, const char *job);
/* Matches a job, and returns the name of the verdict. */
const char *sketch_match(Sketch *sketch, const char *text);

#endif
