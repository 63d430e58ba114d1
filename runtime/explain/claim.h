/*
 * A claim is what a reason says, before it has words: this part of the job does not fit, and with so many of
 * one of its requests it would. Nothing in it is estimated. Each number was tried, on what the job may use.
 */
#ifndef JSLM_EXPLAIN_CLAIM_H
#define JSLM_EXPLAIN_CLAIM_H

#include "runtime/links/parts.h"

typedef enum {
    CLAIM_REFUSED,   /* the part does not fit; the steps ran out before more was known */
    CLAIM_ROOM,      /* with one of each request around it, `room` of the subject fit, and no more */
    CLAIM_TOTAL,     /* several requests, of which the subject is the first, can reach only `room` in all */
    CLAIM_COMMON,    /* the subject is a flow of several hosts, whose common suppliers can give `room` */
    CLAIM_BUDGET,    /* the subject is a flow, and less than the `total` that is asked inside it */
    CLAIM_SHORTFALL, /* no vertex is large enough, and the job fits with what the largest has */
} ClaimKind;

typedef struct {
    ClaimKind kind;
    uint32_t subject;
    uint32_t culprit;  /* a tie, or an amount in one, without which one more would fit; or JSLM_NONE */
    uint32_t supplier; /* the vertex that alone limits the room to what it is, or JSLM_NONE */
    uint64_t room, total;
    Shortfall lack;
    bool at_any_size; /* it would be refused even with every count and amount at 1 */
    bool constrained; /* the hosts that the job may not use might have given more room */
} Claim;

/* The search's counts must not fit what it has available. They become the part, with the counts as asked. */
Claim jslm_derive_claim(Search *search);

/* What one trial may spend, so that a reason costs little beside the refusal. */
enum { TRIAL_STEPS = 2048 };

#endif
