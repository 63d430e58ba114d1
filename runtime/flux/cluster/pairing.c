/* Which host of the source each host of the instance is. Ranks differ between instances, so names decide. */
#include "runtime/flux/cluster/parts.h"

typedef struct {
    Survey *survey;
    const Inventory *inventory;
    const jslm_cluster *source;
    uint32_t *host_of; /* by vertex */
    bool *is_paired;   /* by host of the instance */
    uint32_t count;    /* of pairs */
} Pairing;

static void pair(Pairing *pairing, uint32_t vertex, uint32_t host)
{
    if (pairing->host_of[vertex] != JSLM_NONE || pairing->is_paired[host])
        return;
    pairing->host_of[vertex] = host;
    pairing->is_paired[host] = true;
    pairing->count++;
}

static jslm_vertex_info source_host(const Pairing *pairing, uint32_t index)
{
    return vertex_of(pairing->source, jslm_cluster_host(pairing->source, index));
}

static uint32_t original_rank(const Pairing *pairing, uint32_t host)
{
    const Inventory *listing;
    return original_host(pairing->survey, inventory_host(pairing->inventory, host), &listing)->rank;
}

/* Of several hosts of one name, that which has the same rank. */
static void pair_by_name_and_rank(Pairing *pairing)
{
    uint32_t count = jslm_cluster_host_count(pairing->source), at;
    for (uint32_t host = 0; host < inventory_host_count(pairing->inventory); host++) {
        uint32_t rank = original_rank(pairing, host);
        BISECT(at, count, source_host(pairing, at).rank < rank);
        jslm_vertex_info info = source_host(pairing, at);
        if (at < count && info.rank == rank &&
            strcmp(info.name, listed_name(pairing->inventory, inventory_host(pairing->inventory, host))) == 0)
            pair(pairing, info.host, host);
    }
}

/* The number of a name up to any of `ends`, or JSLM_NONE. Unless `is_new`, it is only looked for. */
static uint32_t number_name(Pairing *pairing, NameTable *names, const char *name, const char *ends,
                            bool is_new)
{
    char *stem = strndup(name, strcspn(name, ends));
    uint32_t number = !stem ? JSLM_NONE : is_new ? name_table_add(names, stem) : name_table_find(names, stem);
    if (!stem || (is_new && number == JSLM_NONE))
        cluster_fail_memory(pairing->survey->error);
    free(stem);
    return number;
}

/* Hosts that share a name pair up in order of rank. With `ends` of ".", a domain on one side is left off. */
static void pair_by_name(Pairing *pairing, const char *ends)
{
    uint32_t count = inventory_host_count(pairing->inventory);
    /* Each holds one more than a host's index, or 0. */
    uint32_t *first = new_array(2 * (size_t)count, sizeof *first), *next = first ? first + count : NULL;
    if (!first) {
        cluster_fail_memory(pairing->survey->error);
        return;
    }
    NameTable names = {0};
    for (uint32_t host = count; host-- > 0;) {
        const char *name = listed_name(pairing->inventory, inventory_host(pairing->inventory, host));
        uint32_t number =
            pairing->is_paired[host] ? JSLM_NONE : number_name(pairing, &names, name, ends, true);
        if (number != JSLM_NONE) {
            next[host] = first[number];
            first[number] = host + 1;
        }
    }
    for (uint32_t i = 0; names.count > 0 && i < jslm_cluster_host_count(pairing->source); i++) {
        jslm_vertex_info info = source_host(pairing, i);
        uint32_t number = number_name(pairing, &names, info.name, ends, false);
        if (number == JSLM_NONE || !first[number] || pairing->host_of[info.host] != JSLM_NONE)
            continue;
        uint32_t host = first[number] - 1;
        const char *name = listed_name(pairing->inventory, inventory_host(pairing->inventory, host));
        if (strpbrk(name, ends) && strpbrk(info.name, ends))
            continue;
        pair(pairing, info.host, host);
        first[number] = next[host];
    }
    name_table_free(&names);
    free(first);
}

/* Rank 0 is the source's first node, and so on. */
static void pair_in_order(Pairing *pairing)
{
    jslm_buffer nodes = {0};
    for (uint32_t i = 0; i < jslm_cluster_host_count(pairing->source); i++) {
        jslm_vertex_info info = source_host(pairing, i);
        if (strcmp(info.type, "node") == 0)
            cluster_append(pairing->survey->error, &nodes, &info.host, sizeof info.host);
    }
    for (uint32_t host = 0; host < inventory_host_count(pairing->inventory); host++)
        if (original_rank(pairing, host) < RECORD_COUNT(nodes, uint32_t))
            pair(pairing, RECORDS(nodes, uint32_t)[original_rank(pairing, host)], host);
    jslm_buffer_free(&nodes);
}

/* Its brokers, or those of the instance that it runs in, are all on one machine. */
static bool is_test_instance(const Pairing *pairing)
{
    const Inventory *listing;
    original_host(pairing->survey, inventory_host(pairing->inventory, 0), &listing);
    return listing->names.count == 1 && inventory_host_count(listing) > 1;
}

static void pair_strangers(Pairing *pairing)
{
    Survey *survey = pairing->survey;
    char ours[120], theirs[120];
    NameTable names = {0};
    for (uint32_t i = 0; i < jslm_cluster_host_count(pairing->source); i++)
        number_name(pairing, &names, source_host(pairing, i).name, "", true);
    abridge_names(&names, theirs, sizeof theirs);
    abridge_names(&pairing->inventory->names, ours, sizeof ours);
    name_table_free(&names);
    if (!is_test_instance(pairing) && survey->source == FROM_FILE) {
        cluster_fail(survey->error, CLUSTER_INVALID, NOWHERE,
                     "the cluster file has no host of this instance: it has %s, and the instance has %s",
                     theirs, ours);
        return;
    }
    pair_in_order(pairing);
    if (pairing->count > 0 && cluster_ok(survey->error))
        survey_warn(survey, "%s has %s, and this instance has %s, so they are paired in order of rank",
                    source_name(survey), theirs, ours);
}

uint32_t *pair_hosts(Survey *survey, const jslm_cluster *source)
{
    uint32_t vertices = jslm_cluster_vertex_count(source), hosts = inventory_host_count(&survey->r.inventory);
    Pairing pairing = {survey,
                       &survey->r.inventory,
                       source,
                       new_array(vertices, sizeof(uint32_t)),
                       new_array(hosts, sizeof(bool)),
                       0};
    if (pairing.host_of && pairing.is_paired) {
        memset(pairing.host_of, 0xff, vertices * sizeof(uint32_t));
        pair_by_name_and_rank(&pairing);
        pair_by_name(&pairing, "");
        pair_by_name(&pairing, ".");
        if (pairing.count == 0 && cluster_ok(survey->error))
            pair_strangers(&pairing);
    } else {
        cluster_fail_memory(survey->error);
    }
    free(pairing.is_paired);
    return pairing.host_of;
}
