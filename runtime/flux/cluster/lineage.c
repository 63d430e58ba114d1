/*
 * The jobs that an instance runs in. A child numbers its ranks and cores from 0 in the order that its job has
 * them, and sees all of a host's memory, so what it really has is found by going outward.
 */
#include "runtime/flux/cluster/parts.h"
#include "runtime/util/units.h"

enum { MEBIBYTE = 1 << 20 };

/* ---- Reading ------------------------------------------------------------------------------------------ */

static void grant_memory(Survey *survey, Ancestor *ancestor, const char *ranks, const json_t *amount)
{
    jslm_idset set = {0};
    jslm_status status = jslm_idset_parse(ranks, &set, NULL);
    if (status == JSLM_NO_MEMORY)
        cluster_fail_memory(survey->error);
    if (status != JSLM_OK || !json_is_integer(amount) || json_integer_value(amount) < 0)
        cluster_fail(survey->error, CLUSTER_INVALID, NOWHERE,
                     "the parent's grant cannot be read: the memory of \"%.40s\" is not MiB for an idset",
                     ranks);
    const Inventory *job = &ancestor->job.inventory;
    for (size_t i = 0; i < set.range_count; i++)
        for (uint32_t host = inventory_from_rank(job, set.ranges[i].first);
             host < inventory_host_count(job) && inventory_host(job, host)->rank <= set.ranges[i].last;
             host++)
            ancestor->memory[host] = times((uint64_t)json_integer_value(amount), MEBIBYTE);
    jslm_idset_free(&set);
}

static bool read_grant(Survey *survey, Ancestor *ancestor, const char *text)
{
    json_t *grant = json_loads(text, 0, NULL), *amount;
    if (json_integer_value(json_object_get(grant, "version")) != 1) {
        survey_warn(survey, "the parent's grant is not of version 1, so memory is shared out by cores");
        json_decref(grant);
        return true;
    }
    ancestor->grant = grant;
    uint32_t count = inventory_host_count(&ancestor->job.inventory);
    if (!(ancestor->memory = new_array(count, sizeof *ancestor->memory)))
        return cluster_fail_memory(survey->error);
    memset(ancestor->memory, 0xff, count * sizeof *ancestor->memory);
    const char *ranks;
    json_object_foreach(json_object_get(grant, "memory"), ranks, amount)
        grant_memory(survey, ancestor, ranks, amount);
    return cluster_ok(survey->error);
}

static uint64_t read_slurm_memory(const Survey *survey, const char *name, const char *text)
{
    if (!text || !*text)
        return 0;
    char *unit;
    uint64_t amount = strtoull(text, &unit, 10);
    Ratio ratio;
    if (is_digit(*text) && jslm_unit_ratio(*unit ? unit : "M", "B", &ratio))
        return jslm_scale_down(amount, ratio);
    survey_warn(survey, "%s is no amount of memory, and is passed over", name);
    return 0;
}

/* As in "72(x2),36". */
static void read_slurm_cpus(Survey *survey, const char *text)
{
    for (char *end; text && is_digit(*text); text = end + strspn(end, "),")) {
        uint32_t cpus = (uint32_t)strtoul(text, &end, 10);
        uint64_t nodes = strncmp(end, "(x", 2) == 0 ? strtoul(end + 2, &end, 10) : 1;
        while (nodes-- > 0 && RECORD_COUNT(survey->slurm_cpus, uint32_t) < JSLM_MAX_MEMBERS)
            cluster_append(survey->error, &survey->slurm_cpus, &cpus, sizeof cpus);
    }
}

static bool read_slurm(Survey *survey, const InstanceParent *texts)
{
    survey->is_under_slurm = true;
    survey->slurm_node_memory = read_slurm_memory(survey, "SLURM_MEM_PER_NODE", texts->slurm_node_memory);
    survey->slurm_cpu_memory = read_slurm_memory(survey, "SLURM_MEM_PER_CPU", texts->slurm_cpu_memory);
    /* --mem=0 is all that the node has. */
    if (texts->slurm_node_memory && strcmp(texts->slurm_node_memory, "0") == 0)
        survey->slurm_node_memory = UNBOUNDED;
    read_slurm_cpus(survey, texts->slurm_cpus);
    return cluster_ok(survey->error);
}

bool read_lineage(Survey *survey)
{
    ClusterError *error = survey->error;
    const InstanceParent *slurm = NULL, *texts = &survey->inputs->parent;
    for (Ancestor **next = &survey->parent; texts; next = &(*next)->outer, texts = texts->outer) {
        if (texts->slurm_job || texts->slurm_node_memory || texts->slurm_cpu_memory)
            slurm = texts;
        if (!texts->r)
            break;
        Ancestor *ancestor = *next = new_array(1, sizeof *ancestor);
        if (!ancestor)
            return cluster_fail_memory(error);
        if (!read_listing(texts->r, "the R of the job that this instance runs in", &ancestor->job, error) ||
            (texts->outer_r && !read_listing(texts->outer_r, "the parent's R", &ancestor->instance, error)) ||
            (texts->grant && !read_grant(survey, ancestor, texts->grant)))
            return false;
    }
    return !slurm || read_slurm(survey, slurm);
}

void free_lineage(Survey *survey)
{
    for (Ancestor *ancestor = survey->parent, *outer; ancestor; ancestor = outer) {
        outer = ancestor->outer;
        rv1_close(&ancestor->job);
        rv1_close(&ancestor->instance);
        json_decref(ancestor->grant);
        free(ancestor->memory);
        free(ancestor);
    }
    jslm_buffer_free(&survey->slurm_cpus);
}

/* ---- Going outward ------------------------------------------------------------------------------------ */

/* The host of a job that a rank of the job's instance runs on, or NULL. */
static const InventoryHost *host_in_job(const Ancestor *ancestor, const char *name, uint32_t rank)
{
    const Inventory *job = ancestor ? &ancestor->job.inventory : NULL;
    if (!job)
        return NULL;
    /* Names are numbered as they first appear, so if none repeats a name's number is its host's. */
    uint32_t index =
        job->names.count == inventory_host_count(job) ? name_table_find(&job->names, name) : JSLM_NONE;
    index = index == JSLM_NONE ? rank : index;
    return index < inventory_host_count(job) ? inventory_host(job, index) : NULL;
}

static uint64_t core_count(const InventoryHost *host)
{
    const jslm_idset *cores = host ? inventory_ids(host, "core") : NULL;
    return cores ? jslm_idset_count(cores) : 0;
}

const InventoryHost *original_host(const Survey *survey, const InventoryHost *host,
                                   const Inventory **inventory)
{
    const char *name = listed_name(&survey->r.inventory, host);
    *inventory = &survey->r.inventory;
    for (const Ancestor *ancestor = survey->parent; ancestor; ancestor = ancestor->outer) {
        const InventoryHost *outer = host_in_job(ancestor, name, host->rank);
        if (!outer)
            break;
        host = outer;
        bool knows_instance = inventory_host_count(&ancestor->instance.inventory) > 0;
        *inventory = knows_instance ? &ancestor->instance.inventory : &ancestor->job.inventory;
        if (survey->source == FROM_GRANT)
            break;
    }
    return host;
}

static uint32_t nth_id(const jslm_idset *set, uint32_t index)
{
    for (size_t i = 0; set && i < set->range_count; i++) {
        if (index <= set->ranges[i].last - set->ranges[i].first)
            return set->ranges[i].first + index;
        index -= set->ranges[i].last - set->ranges[i].first + 1;
    }
    return JSLM_NONE;
}

uint32_t original_core(const Survey *survey, const InventoryHost *host, uint32_t id)
{
    const char *name = listed_name(&survey->r.inventory, host);
    for (const Ancestor *ancestor = survey->parent; (host = host_in_job(ancestor, name, host->rank));
         ancestor = survey->source == FROM_GRANT ? NULL : ancestor->outer)
        id = nth_id(inventory_ids(host, "core"), id);
    return id;
}

/* ---- Memory ------------------------------------------------------------------------------------------- */

static uint64_t share(uint64_t amount, uint64_t part, uint64_t whole)
{
    return part < whole ? jslm_scale_down(amount, (Ratio){part, whole}) : amount;
}

static uint64_t bounded(Survey *survey, const char *name, HostTotals totals, uint64_t bytes)
{
    if (!totals.in_bytes && bytes != UNBOUNDED)
        remark_on(survey, REMARK_MEMORY_UNIT, name);
    return totals.in_bytes ? smaller(totals.memory, bytes) : totals.memory;
}

/* Ranks follow Slurm's nodes if there is one on each. Else the least is taken, which is true of all. */
static uint64_t slurm_cpus(const Survey *survey, uint32_t rank, uint32_t rank_count, uint64_t cores)
{
    const uint32_t *cpus = RECORDS(survey->slurm_cpus, uint32_t);
    uint32_t count = RECORD_COUNT(survey->slurm_cpus, uint32_t);
    if (count == rank_count && rank < count)
        return cpus[rank];
    uint64_t least = count ? UNBOUNDED : cores;
    for (uint32_t i = 0; i < count; i++)
        least = smaller(least, cpus[i]);
    return least;
}

/* A host of one of the instances: its name, and its rank and cores there. No cores is not known. */
typedef struct {
    const char *name;
    uint32_t rank, rank_count;
    uint64_t cores;
} Place;

static uint64_t memory_from_slurm(Survey *survey, Place place, HostTotals totals)
{
    if (survey->slurm_node_memory)
        return bounded(survey, place.name, totals, survey->slurm_node_memory);
    if (survey->slurm_cpu_memory)
        return bounded(
            survey, place.name, totals,
            times(survey->slurm_cpu_memory, slurm_cpus(survey, place.rank, place.rank_count, place.cores)));
    return survey->is_under_slurm ? share(totals.memory, place.cores, totals.cores) : totals.memory;
}

/* The memory of the instance that runs in `ancestor`'s job, or for NULL of the outermost one. */
static uint64_t memory_within(Survey *survey, const Ancestor *ancestor, Place place, HostTotals totals)
{
    const InventoryHost *host = host_in_job(ancestor, place.name, place.rank);
    if (!host)
        return memory_from_slurm(survey, place, totals);
    const Inventory *instance = &ancestor->instance.inventory;
    uint32_t at = inventory_from_rank(instance, host->rank), count = inventory_host_count(instance);
    const InventoryHost *whole = at < count && inventory_host(instance, at)->rank == host->rank
                                     ? inventory_host(instance, at)
                                     : host_in_job(ancestor->outer, place.name, host->rank);
    Place outer = {place.name, host->rank, count, whole ? core_count(whole) : totals.cores};
    totals.memory = memory_within(survey, ancestor->outer, outer, totals);
    if (ancestor->grant) {
        /* A host that the grant does not list was given whole, or else with no memory at all. */
        uint64_t listed = ancestor->memory[host - inventory_host(&ancestor->job.inventory, 0)];
        bool is_shared = whole && core_count(host) < outer.cores;
        return bounded(survey, place.name, totals, listed == UNBOUNDED && is_shared ? 0 : listed);
    }
    /* A graph of just the job's cores was written for the job, and has just its memory. */
    bool is_cut = survey->source == FROM_SCHEDULING && totals.cores == core_count(host);
    return is_cut ? totals.memory : share(totals.memory, core_count(host), outer.cores);
}

uint64_t granted_memory(Survey *survey, const InventoryHost *host, HostTotals totals)
{
    const Inventory *inventory = &survey->r.inventory;
    Place place = {listed_name(inventory, host), host->rank, inventory_host_count(inventory),
                   core_count(host)};
    return survey->source == FROM_GRANT ? totals.memory
                                        : memory_within(survey, survey->parent, place, totals);
}
