/* Putting requests, amounts and hosts into the words of a reason. Text that does not fit ends in "...". */
#ifndef JSLM_EXPLAIN_PHRASE_H
#define JSLM_EXPLAIN_PHRASE_H

#include "runtime/explain/claim.h"
#include "runtime/match/state/state.h"

/* What a job is measured against. */
typedef enum {
    IN_CLUSTER,     /* idle, with every host up */
    IN_RESERVATION, /* likewise */
    IN_WHAT_IS_UP,
    IN_WHAT_IS_FREE,
    IN_WHAT_IS_LEFT, /* by other jobs and by what is down, when it is not known which is in the way */
} Setting;

typedef struct {
    Search search;
    const jslm_state *state;
    const Availability *idle; /* the cluster, or the reservation */
    Setting setting;
    jslm_wording wording;
    const uint8_t *usable; /* see jslm_mark_usable_hosts; NULL for all */
    jslm_reason *reason;
    size_t length; /* of the reason's text */
} Explainer;

/* ---- phrase.c ---- */

__attribute__((format(printf, 2, 3))) void jslm_say(Explainer *explainer, const char *format, ...);
/* One of the strings of a request's record in the plan. */
const char *jslm_written(const Explainer *explainer, uint32_t request, RequestWord word);
/* Its type, the label that it leads to, or "slot". */
const char *jslm_noun(const Explainer *explainer, uint32_t request);
/* "6" or "62.5 GiB": so many of the cluster's units, in the unit that the request is written in. */
void jslm_say_amount(Explainer *explainer, uint32_t request, uint64_t amount);
/* Likewise "6 gpus" or "62.5 GiB of memory". */
void jslm_say_units(Explainer *explainer, uint32_t request, uint64_t units);
/* Likewise for its minimum. */
void jslm_say_written(Explainer *explainer, uint32_t request);
/* " (power comes in whole kW)", or nothing if the amount is whole in the cluster's unit. */
void jslm_say_rounding(Explainer *explainer, uint32_t request);
/* ' where model == "a100"', or nothing. */
void jslm_say_tests(Explainer *explainer, uint32_t request);

/* Whether a slot adds nothing to what it holds, and so is not quoted. The compiler makes many such. */
bool jslm_is_transparent(const Search *search, uint32_t request);

/* What a request is quoted as: `slot 8 { node 1 }` and `slot 1 { node 8 }` are both 8 nodes. */
typedef struct {
    uint32_t request;
    uint64_t count;
} Shown;

Shown jslm_shown(const Search *search, uint32_t request);
/* " { core 8; gpu 1 }", or nothing. */
void jslm_say_contents(Explainer *explainer, uint32_t request);
/* "2 exclusive nodes { gpu 1 }": a request of the job itself, or one per node. */
void jslm_say_part(Explainer *explainer, uint32_t part);
/* All those but one, joined by "and". It says `before` only if there are any. */
void jslm_say_parts(Explainer *explainer, const char *before, uint32_t except);

/* "n[0-3]": the first few hosts that pass, in order of rank. Returns how many pass; with `quiet`, only that.
 */
typedef bool HostTest(const Explainer *explainer, uint32_t host);
uint32_t jslm_say_hosts(Explainer *explainer, HostTest *passes, bool quiet);

/* ---- wording.c ---- */

/* "what was asked; what there is". It sets the request to blame, and the cause as for the idle cluster. */
void jslm_say_claim(Explainer *explainer, const Claim *claim);

#endif
