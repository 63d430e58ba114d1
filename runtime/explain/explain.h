/*
 * Reasons.
 *
 *   explain.c   chooses what a refusal is measured against, and says what the cluster lacks altogether
 *   claim.c     finds the smallest part of the job that fails there, and how much of it fits
 *   wording.c   puts that claim into a sentence
 *   phrase.c    quotes requests, amounts and hosts
 */
#ifndef JSLM_EXPLAIN_EXPLAIN_H
#define JSLM_EXPLAIN_EXPLAIN_H

#include "runtime/match/state/state.h"

/* Like jslm_explain, for a job that may use only what is `offered`, unless that is NULL. */
jslm_status jslm_explain_within(const jslm_state *state, const Availability *offered,
                                const jslm_binding *binding, jslm_workspace *workspace, jslm_verdict verdict,
                                jslm_wording wording, jslm_reason *reason, jslm_error *error);

#endif
