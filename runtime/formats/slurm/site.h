/* A Slurm cluster as both slurm.conf and scontrol give it. Faults are left in the site's error. */
#ifndef JSL_FORMATS_SLURM_SITE_H
#define JSL_FORMATS_SLURM_SITE_H

#include "runtime/formats/error.h"
#include "runtime/formats/model/name_table.h"
#include "runtime/formats/model/records.h"
#include "runtime/formats/slurm/text.h"

#define SLURM_UNLIMITED UINT64_MAX
#define SLURM_MAX_MEBIBYTES (JSLM_MAX_COUNT >> 20)

typedef struct {
    uint64_t sockets, threads; /* the second: the CPUs of a core */
    uint64_t cpus, mebibytes;  /* that jobs may use */
    SlurmField gres, features; /* their values are NULL if there are none */
    bool down;
} SlurmNode;

/* What is not stated has a NULL value. */
typedef struct {
    SlurmField name, nodes, is_default, state;
    SlurmField default_time, max_time, min_nodes, max_nodes, max_node_cpus, max_node_memory;
    SlurmField max_cpu_memory;
} SlurmPartition;

typedef struct {
    SlurmField nodes, feature;
} SlurmNodeSet;

/* Start from {.error = ...}. It borrows the text of the fields. */
typedef struct {
    ClusterError *error;
    NameTable nodes;        /* a map to SlurmNode */
    NameTable node_sets;    /* a map to SlurmNodeSet */
    jslm_buffer partitions; /* of SlurmPartition */
    uint64_t member_count;  /* vertices and properties */
    bool hides_nodes;       /* a partition may name nodes that are not shown */
} SlurmSite;

static inline SlurmNode *slurm_node(const SlurmSite *site, uint32_t number)
{
    return RECORDS(site->nodes.values, SlurmNode) + number;
}

/* ---- values.c: a field with no value leaves the result as it is ---- */

bool slurm_number_of(const SlurmField *field, uint64_t most, uint64_t *number, ClusterError *error);
/* A number, or SLURM_UNLIMITED. */
bool slurm_limit_of(const SlurmField *field, uint64_t *limit, ClusterError *error);
/* Seconds, rounded up to minutes, or SLURM_UNLIMITED. */
bool slurm_time_of(const SlurmField *field, uint64_t *seconds, ClusterError *error);
bool slurm_boolean_of(const SlurmField *field, bool *flag, ClusterError *error);
bool slurm_check_utf8(const SlurmField *field, ClusterError *error);
/* A visitor that fails leaves its fault in the error, or else is out of memory. */
bool slurm_hosts_of(const SlurmField *field, jslm_host_visitor *visit, void *context, ClusterError *error);

typedef struct {
    char model[128]; /* "" if they have no type */
    uint64_t count;
} SlurmGpus;

/* The next GPUs in a Gres field from `*at` on, which starts as its value. False at the end and at a fault. */
bool slurm_next_gpus(const SlurmField *gres, const char **at, SlurmGpus *gpus, ClusterError *error);

/* ---- site.c ---- */

/* Adds a node for each name in a hostlist. */
bool slurm_add_nodes(SlurmSite *site, const SlurmField *names, const SlurmNode *node);
jslm_cluster *slurm_assemble(SlurmSite *site);
void slurm_site_free(SlurmSite *site);

#endif
