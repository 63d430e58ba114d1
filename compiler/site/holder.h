/* What is in use on a live cluster: its running jobs and its reservations. */
#ifndef JSL_SITE_HOLDER_H
#define JSL_SITE_HOLDER_H

#include "compiler/base/text.h"

typedef VECTOR(jslm_holding) HoldingList;

/* Several may hold the same thing at the same time. */
typedef struct {
    const char *name;     /* a job's id */
    const char *user;     /* or NULL */
    int64_t start, end;   /* the end may be JSLM_FOREVER */
    HoldingList holdings; /* those of one host stand together */

    bool is_reservation;
    bool is_unknown;       /* it stands for jobs that the scheduler does not show to this user */
    Strings users, groups; /* who may use a reservation; anyone, if both are empty */
} Holder;

typedef VECTOR(Holder) Holders;

/* Of one host. What the host lacks is passed over. */
typedef struct {
    jslm_idset cores, gpus;
    uint64_t mebibytes; /* only on Slurm, whose nodes have one pool of memory, in that unit */
} Portion;

/* Frees the portion. Nothing else can run on a host whose cores are all taken, so that is held whole. */
void holder_take(Arena *arena, Holder *holder, const jslm_cluster *cluster, uint32_t host, Portion *portion);
/* The hosts of a hostlist that the cluster has. */
typedef VECTOR(uint32_t) Hosts;
Hosts hosts_named(Arena *arena, const jslm_cluster *cluster, const char *hostlist);
uint32_t core_count(const jslm_cluster *cluster, uint32_t host);
/* Adds the members of an idset; false if it is none. */
bool idset_add_text(jslm_idset *set, const char *text);

/* A job past its limit, or one that is being cleaned up after, is given a minute more. */
int64_t end_of_running(int64_t stated_end);

#endif
