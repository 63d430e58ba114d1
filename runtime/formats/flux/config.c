/*
 * Each entry adds to the hosts it names. Hosts are ranked as they are first named, by `bootstrap.hosts`
 * before any entry, so a host's rank, its index and the number of its name are one.
 */
#include "runtime/formats/flux/parts.h"
#include "runtime/formats/readers.h"

typedef struct {
    Inventory *inventory;
    const JsonValue *hosts, *first_property;
    jslm_idset cores, gpus;
    uint64_t host_count;
} Entry;

static bool visit_hosts(const JsonValue *hostlist, jslm_host_visitor *visit, Entry *entry)
{
    entry->hosts = hostlist;
    return jslm_hostlist_each(hostlist->text, visit, entry, NULL) == JSLM_OK ||
           cluster_fail_memory(entry->inventory->error);
}

/* A host stays left out until an entry names it. */
static jslm_status rank_host(void *context, const char *name)
{
    Entry *entry = context;
    Inventory *inventory = entry->inventory;
    uint32_t next = inventory->names.count, rank = name_table_add(&inventory->names, name);
    if (rank == JSLM_NONE || (rank == next && !inventory_add_host(inventory, rank, entry->hosts->position)))
        return JSLM_NO_MEMORY;
    inventory_host(inventory, rank)->name = rank;
    inventory_host(inventory, rank)->left_out |= rank == next;
    return JSLM_OK;
}

static bool read_bootstrap(Inventory *inventory, const JsonValue *root)
{
    ClusterError *error = inventory->error;
    const JsonValue *bootstrap = json_value_optional(root, "bootstrap", TOKEN_OBJECT, error);
    const JsonValue *hosts = json_value_optional(bootstrap, "hosts", TOKEN_ARRAY, error);
    for (const JsonValue *item = json_value_first(hosts); item; item = item->next) {
        const JsonValue *host;
        if (!json_value_expect(item, TOKEN_OBJECT, "an entry of bootstrap.hosts", error) ||
            !(host = json_value_required(item, "host", TOKEN_STRING, error)) ||
            !inventory_announce(inventory, json_value_count_hosts(host, error), host) ||
            !visit_hosts(host, rank_host, &(Entry){.inventory = inventory}))
            return false;
    }
    return true;
}

/* ---- Entries ------------------------------------------------------------------------------------------ */

static bool check_keys(const JsonValue *object, ClusterError *error)
{
    for (const JsonValue *member = object->first; member; member = member->next)
        if (strcmp(member->key, "hosts") != 0 && strcmp(member->key, "cores") != 0 &&
            strcmp(member->key, "gpus") != 0 && strcmp(member->key, "properties") != 0)
            return JSON_FAIL(error, member,
                             "unknown key \"%.64s\"; an entry of resource.config has \"hosts\", \"cores\", "
                             "\"gpus\" and \"properties\"",
                             member->key);
    return true;
}

static bool read_entry(Entry *entry, const JsonValue *object)
{
    ClusterError *error = entry->inventory->error;
    if (!json_value_expect(object, TOKEN_OBJECT, "an entry of resource.config", error) ||
        !check_keys(object, error))
        return false;
    entry->hosts = json_value_required(object, "hosts", TOKEN_STRING, error);
    entry->host_count = json_value_count_hosts(entry->hosts, error);
    entry->cores = json_value_idset(json_value_optional(object, "cores", TOKEN_STRING, error), error);
    entry->gpus = json_value_idset(json_value_optional(object, "gpus", TOKEN_STRING, error), error);
    entry->first_property = json_value_first(json_value_optional(object, "properties", TOKEN_ARRAY, error));
    return cluster_ok(error) &&
           (entry->host_count > 0 || JSON_FAIL(error, entry->hosts, "\"hosts\" names no host"));
}

static bool announce_entry(Entry *entry, const JsonValue *object)
{
    Inventory *inventory = entry->inventory;
    uint64_t each = 1 + jslm_idset_count(&entry->cores) + jslm_idset_count(&entry->gpus);
    for (const JsonValue *property = entry->first_property; property; property = property->next, each++)
        if (!json_value_expect(property, TOKEN_STRING, "a property", inventory->error) ||
            !inventory_check_property(inventory, property->text, property))
            return false;
    return inventory_announce(inventory, entry->host_count * each, object);
}

static jslm_status configure_host(void *context, const char *name)
{
    Entry *entry = context;
    Inventory *inventory = entry->inventory;
    if (rank_host(entry, name) != JSLM_OK)
        return JSLM_NO_MEMORY;
    InventoryHost *host = inventory_host(inventory, name_table_find(&inventory->names, name));
    if (host->left_out)
        host->position = entry->hosts->position;
    host->left_out = false;
    bool ok = inventory_give(inventory, host, "core", &entry->cores) &&
              inventory_give(inventory, host, "gpu", &entry->gpus);
    for (const JsonValue *property = entry->first_property; ok && property; property = property->next)
        ok = inventory_add_property(inventory, host->rank, property->text);
    return ok ? JSLM_OK : JSLM_NO_MEMORY;
}

/* All entries are counted against the limit before any is applied. */
static bool read_entries(Inventory *inventory, const JsonValue *config, bool apply)
{
    bool ok = true;
    for (const JsonValue *object = config->first; ok && object; object = object->next) {
        Entry entry = {.inventory = inventory};
        ok = read_entry(&entry, object) &&
             (apply ? visit_hosts(entry.hosts, configure_host, &entry) : announce_entry(&entry, object));
        jslm_idset_free(&entry.cores);
        jslm_idset_free(&entry.gpus);
    }
    return ok;
}

static bool read_config(Inventory *inventory, const JsonValue *config)
{
    if (!config->first)
        return JSON_FAIL(inventory->error, config, "the list is empty, so there are no hosts");
    if (!read_entries(inventory, config, false) || !read_entries(inventory, config, true))
        return false;
    for (uint32_t i = 0; i < inventory_host_count(inventory); i++) {
        const InventoryHost *host = inventory_host(inventory, i);
        if (!host->left_out && !host->holdings)
            return cluster_fail(inventory->error, CLUSTER_INVALID, host->position,
                                "no entry gives the host %.64s any cores or GPUs",
                                name_table_name(&inventory->names, host->name));
    }
    return true;
}

/* ---- exclude ------------------------------------------------------------------------------------------ */

typedef struct {
    Inventory *inventory;
    const JsonValue *exclude;
    FluxTrust trust;
    jslm_idset names; /* by their numbers */
} Exclusion;

static jslm_status exclude_name(void *context, const char *name)
{
    Exclusion *exclusion = context;
    uint32_t number = name_table_find(&exclusion->inventory->names, name);
    if (number != JSLM_NONE)
        return jslm_idset_add(&exclusion->names, number, number);
    if (exclusion->trust == FLUX_ACCEPTED)
        return JSLM_OK;
    JSON_FAIL(exclusion->inventory->error, exclusion->exclude, "\"exclude\" names an unknown host, %.64s",
              name);
    return JSLM_INVALID;
}

/* It is an idset if it can be, and else a hostlist. */
bool flux_exclude_hosts(Inventory *inventory, const JsonValue *exclude, FluxTrust trust)
{
    ClusterError *error = inventory->error;
    Exclusion exclusion = {.inventory = inventory, .exclude = exclude, .trust = trust};
    jslm_idset ranks = {0};
    uint32_t count = inventory_host_count(inventory);
    jslm_status as_ranks = jslm_idset_parse(exclude->text, &ranks, NULL);
    if (as_ranks == JSLM_NO_MEMORY ||
        (as_ranks != JSLM_OK && json_value_count_hosts(exclude, error) > 0 &&
         jslm_hostlist_each(exclude->text, exclude_name, &exclusion, NULL) != JSLM_OK))
        cluster_fail_memory(error);
    if (trust == FLUX_AS_WRITTEN && ranks.range_count > 0 &&
        ranks.ranges[ranks.range_count - 1].last >= count)
        JSON_FAIL(error, exclude, "\"exclude\" has rank %u, but the last rank is %u",
                  ranks.ranges[ranks.range_count - 1].last, count - 1);
    for (uint32_t i = 0; i < count; i++) {
        InventoryHost *host = inventory_host(inventory, i);
        host->left_out |=
            jslm_idset_contains(&ranks, host->rank) || jslm_idset_contains(&exclusion.names, host->name);
    }
    jslm_idset_free(&ranks);
    jslm_idset_free(&exclusion.names);
    return cluster_ok(error);
}

/* ---- Tables ------------------------------------------------------------------------------------------- */

static bool read_resource_table(Inventory *inventory, const JsonValue *table)
{
    ClusterError *error = inventory->error;
    const JsonValue *config = json_value_optional(table, "config", TOKEN_ARRAY, error);
    const JsonValue *path = json_value_optional(table, "path", TOKEN_STRING, error);
    const JsonValue *scheduling = json_value_optional(table, "scheduling", TOKEN_STRING, error);
    const JsonValue *exclude = json_value_optional(table, "exclude", TOKEN_STRING, error);
    if (scheduling)
        return JSON_FAIL(error, scheduling,
                         "this configuration keeps its resource graph in %.120s; give the output of "
                         "`flux resource R`, which includes it",
                         scheduling->text);
    if (!config && path)
        return JSON_FAIL(error, path, "this configuration keeps its resources in %.200s; give that file",
                         path->text);
    if (!config)
        return JSON_FAIL(error, table,
                         "this configuration has no resource.config; give the output of `flux resource R`");
    return cluster_ok(error) && read_config(inventory, config) &&
           (!exclude || flux_exclude_hosts(inventory, exclude, FLUX_AS_WRITTEN));
}

static bool read_root(Inventory *inventory, const JsonValue *root)
{
    if (root->kind == TOKEN_ARRAY)
        return read_config(inventory, root);
    const JsonValue *table = json_value_optional(root, "resource", TOKEN_OBJECT, inventory->error);
    return read_bootstrap(inventory, root) && read_resource_table(inventory, table ? table : root);
}

jslm_cluster *flux_config_to_cluster(const JsonValue *root, ClusterError *error)
{
    Inventory inventory = {.error = error};
    if (read_root(&inventory, root) && assembly_open(&inventory.assembly, root->position, error)) {
        inventory_assemble_rest(&inventory, assembly_add_plain(&inventory.assembly, JSLM_NONE, "cluster", 0));
        flux_add_queues(&inventory, root->kind == TOKEN_OBJECT ? root : NULL, FLUX_AS_WRITTEN);
    }
    jslm_cluster *cluster = cluster_ok(error) ? assembly_finish(&inventory.assembly) : NULL;
    inventory_free(&inventory);
    return cluster;
}

jslm_cluster *flux_config_read(Input *input, ClusterError *error)
{
    JsonCollector document = {.error = error};
    bool ok = json_stream_read(input, json_collect, &document, error);
    jslm_cluster *cluster = ok ? flux_config_to_cluster(document.root, error) : NULL;
    json_collector_free(&document);
    return cluster;
}
