/*
 * The cluster that the scheduler of a Flux instance works on. Its hosts, ranks, core and GPU ids and
 * properties are exactly R's. All the rest comes from the first of these that there is: a file, the grant of
 * a parent instance, R's "scheduling", each host's hwloc XML. It has no queues, and no host of it is down.
 */
#ifndef JSL_FLUX_CLUSTER_INSTANCE_CLUSTER_H
#define JSL_FLUX_CLUSTER_INSTANCE_CLUSTER_H

#include "runtime/formats/cluster.h"

/* What is known of the job that an instance runs in. Each member may be NULL. */
typedef struct InstanceParent {
    const char *r;       /* under Flux: `flux --parent job info ID R` */
    const char *grant;   /* `flux --parent job info ID jsl`, which another scheduler does not write */
    const char *outer_r; /* R of the instance that runs the job, which tells the job's share of each host */
    const struct InstanceParent *outer; /* the job that that instance runs in */

    /* The broker's SLURM_JOB_ID, SLURM_MEM_PER_NODE, SLURM_MEM_PER_CPU and SLURM_JOB_CPUS_PER_NODE. */
    const char *slurm_job, *slurm_node_memory, *slurm_cpu_memory, *slurm_cpus;
} InstanceParent;

/* Texts end with a NUL. Only `r` is required, and nothing need outlive the call. */
typedef struct {
    const char *r;            /* "resources", as resource.acquire gives it */
    const jslm_cluster *file; /* the cluster that the scheduler was given */
    const char *const *xml;   /* by rank, from resource.topo-get; NULL for a host that did not answer */
    size_t xml_count;
    InstanceParent parent;

    /* Gets a line for the log, about something that was left out or does not agree. */
    void (*warn)(void *context, const char *message);
    void *context;
} InstanceInputs;

/* Whether `xml` would be used. Fill in the other inputs first. */
bool instance_wants_xml(const InstanceInputs *inputs);

/* A cluster for jslm_cluster_free, or NULL with a whole sentence in the error's message. */
jslm_cluster *instance_cluster(const InstanceInputs *inputs, ClusterError *error);

#endif
