/* The steps from an instance's inputs to its cluster. Each leaves any fault in the survey's error. */
#ifndef JSL_FLUX_CLUSTER_PARTS_H
#define JSL_FLUX_CLUSTER_PARTS_H

#include <jansson.h>

#include "runtime/flux/cluster/instance_cluster.h"
#include "runtime/formats/rv1/parts.h"
#include "runtime/util/support.h"

#define UNBOUNDED UINT64_MAX

/* A Flux job that the instance runs in, at any depth. */
typedef struct Ancestor {
    Rv1Reader job, instance; /* the second has no hosts if it is not known */
    json_t *grant;           /* NULL under another scheduler */
    uint64_t *memory;        /* with a grant: the bytes on each host of the job, or UNBOUNDED */
    struct Ancestor *outer;
} Ancestor;

/* What is said once, of all the hosts that it is true of. */
typedef enum {
    REMARK_NOT_DESCRIBED,
    REMARK_NOT_IN_INSTANCE,
    REMARK_UNKNOWN_IDS,
    REMARK_UNUSED_IDS,
    REMARK_PROPERTIES,
    REMARK_DOWN,
    REMARK_NO_MEMORY,
    REMARK_MEMORY_UNIT,
    REMARK_COUNT,
} Remark;

typedef enum { FROM_XML, FROM_FILE, FROM_GRANT, FROM_SCHEDULING } Source;

typedef struct {
    const InstanceInputs *inputs;
    ClusterError *error;
    Rv1Reader r; /* the cluster is put together in its inventory */
    Source source;

    Ancestor *parent; /* NULL unless it runs in a Flux job */
    bool is_under_slurm;
    uint64_t slurm_node_memory, slurm_cpu_memory; /* bytes; 0 is not given */
    jslm_buffer slurm_cpus;                       /* a uint32_t for each node of Slurm's job */

    NameTable remarks[REMARK_COUNT]; /* hosts' names */
} Survey;

static inline const char *listed_name(const Inventory *inventory, const InventoryHost *host)
{
    return name_table_name(&inventory->names, host->name);
}

static inline jslm_vertex_info vertex_of(const jslm_cluster *cluster, uint32_t vertex)
{
    jslm_vertex_info info = {0};
    jslm_cluster_vertex(cluster, vertex, &info);
    return info;
}

/* ---- sources.c ---- */

/* Reads an R that a fault's message calls `name`. Close it either way. */
bool read_listing(const char *text, const char *name, Rv1Reader *reader, ClusterError *error);
Source choose_source(const Survey *survey);
/* For the grant or "scheduling": a cluster to free, or NULL. */
jslm_cluster *read_source(Survey *survey);

/* ---- lineage.c ---- */

bool read_lineage(Survey *survey);
void free_lineage(Survey *survey);
/* The host as the source's instance has it, whose rank may differ. `inventory` gets where it is listed. */
const InventoryHost *original_host(const Survey *survey, const InventoryHost *host,
                                   const Inventory **inventory);
/* The id that one of the host's cores has in the outermost instance. */
uint32_t original_core(const Survey *survey, const InventoryHost *host, uint32_t id);

typedef struct {
    uint64_t memory, cores;
    bool in_bytes; /* else the memory has no known unit, and only a share of it can be taken */
} HostTotals;

/* How much of the memory that the source shows in a host is the instance's. */
uint64_t granted_memory(Survey *survey, const InventoryHost *host, HostTotals totals);

/* ---- pairing.c ---- */

/* By vertex of the source: the index of the instance's host that it is, or JSLM_NONE. To be freed. */
uint32_t *pair_hosts(Survey *survey, const jslm_cluster *source);

/* ---- host.c ---- */

enum { LEFT_OUT = JSLM_NONE - 1 };

/* A source, and for each of its vertices the number of its copy, or LEFT_OUT. */
typedef struct {
    const jslm_cluster *source;
    uint32_t *numbers;
} Copy;

/* Adds a vertex under its parent's copy, with another id or size if `info` was changed. */
void copy_vertex(Survey *survey, const Copy *copy, uint32_t vertex, const jslm_vertex_info *info);
/* Adds the source's host as one of the instance's, with what the instance has of its contents. */
void copy_host(Survey *survey, const Copy *copy, uint32_t vertex, InventoryHost *host);

/* ---- remarks.c ---- */

__attribute__((format(printf, 2, 3))) void survey_warn(const Survey *survey, const char *format, ...);
const char *source_name(const Survey *survey);
void remark_on(Survey *survey, Remark remark, const char *host);
/* The names as a hostlist, shortened to fit. */
void abridge_names(const NameTable *names, char *text, size_t size);
void make_remarks(const Survey *survey);

#endif
