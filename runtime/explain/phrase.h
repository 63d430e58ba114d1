/* Putting requests, amounts and hosts into the words of a reason. Text that does not fit ends in "...". */
#ifndef JSLM_EXPLAIN_PHRASE_H
#define JSLM_EXPLAIN_PHRASE_H

#include "runtime/match/search/search.h"
#include "runtime/match/state/state.h"

typedef struct {
    Search search;
    const jslm_state *state;
    jslm_reason *reason;
    size_t length; /* of the reason's text */
} Explainer;

__attribute__((format(printf, 2, 3))) void jslm_say(Explainer *explainer, const char *format, ...);
/* One of the strings of a request's record in the plan. */
const char *jslm_written(const Explainer *explainer, uint32_t request, RequestWord word);
/* "6" or "64 GiB": some of a type, in the cluster's unit. */
void jslm_say_amount(Explainer *explainer, uint32_t type, uint64_t amount);
/* "6 gpu" or "1 TiB of memory": that many units of a request, in its own unit if they are its minimum. */
void jslm_say_units(Explainer *explainer, uint32_t request, uint64_t units);
/* ", rounded up to 1 kW,", or nothing if the amount is whole in the cluster's unit. */
void jslm_say_rounding(Explainer *explainer, uint32_t request);
/* ' where model == "a100"', or nothing. */
void jslm_say_tests(Explainer *explainer, uint32_t request);
/* " { core 8; gpu 1 }", or nothing. */
void jslm_say_contents(Explainer *explainer, uint32_t request);
/* "n[0-3]": the first few hosts that pass, in order of rank. Returns how many pass; with `quiet`, only that.
 */
typedef bool HostTest(const Explainer *explainer, uint32_t host);
uint32_t jslm_say_hosts(Explainer *explainer, HostTest *passes, bool quiet);

/* Says which edge or flow is to blame, if one is, and sets the cause and the request. It resets the counts.
 */
bool jslm_explain_links(Explainer *explainer);

/* Like jslm_explain, for a job that may use only what is `offered`, unless that is NULL. */
jslm_status jslm_explain_within(const jslm_state *state, const Availability *offered,
                                const jslm_binding *binding, jslm_workspace *workspace, jslm_verdict verdict,
                                jslm_reason *reason, jslm_error *error);

#endif
