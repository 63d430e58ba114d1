/*
 * Each entry adds to the hosts it names. Hosts are ranked as they are first named, by `bootstrap.hosts`
 * before any entry, so a host's rank, its index and the number of its name are one.
 */
#include "runtime/formats/flux_config.h"

#include <string.h>

#include "runtime/formats/error.h"
#include "runtime/formats/inventory.h"

typedef struct {
    Inventory *inventory;
    const JsonValue *hosts, *properties;
    jslm_idset cores, gpus;
    uint64_t host_count;
} Entry;

static bool visit_hosts(const JsonValue *hostlist, jslm_host_visitor *visit, Entry *entry)
{
    ClusterError *error = entry->inventory->error;
    entry->hosts = hostlist;
    return jslm_hostlist_each(hostlist->text, visit, entry, NULL) == JSLM_OK ||
           (error->status == CLUSTER_OK && cluster_fail_memory(error));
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
    const JsonValue *bootstrap, *hosts = NULL;
    if (!json_value_optional(root, "bootstrap", TOKEN_OBJECT, &bootstrap, error) ||
        (bootstrap && !json_value_optional(bootstrap, "hosts", TOKEN_ARRAY, &hosts, error)))
        return false;
    for (const JsonValue *item = hosts ? hosts->first : NULL; item; item = item->next) {
        const JsonValue *host;
        size_t count;
        if (!json_value_expect(item, TOKEN_OBJECT, "an entry of bootstrap.hosts", error) ||
            !(host = json_value_required(item, "host", TOKEN_STRING, error)) ||
            !json_value_count_hosts(host, &count, error) || !inventory_announce(inventory, count, host) ||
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
            return json_value_fail(
                member, error,
                "unknown key \"%.64s\"; an entry of resource.config has \"hosts\", \"cores\", "
                "\"gpus\" and \"properties\"",
                member->key);
    return true;
}

static bool read_ids(const JsonValue *object, const char *key, jslm_idset *ids, ClusterError *error)
{
    const JsonValue *value;
    return json_value_optional(object, key, TOKEN_STRING, &value, error) &&
           (!value || json_value_idset(value, ids, error));
}

static bool read_entry(Entry *entry, const JsonValue *object)
{
    ClusterError *error = entry->inventory->error;
    size_t count;
    if (!json_value_expect(object, TOKEN_OBJECT, "an entry of resource.config", error) ||
        !check_keys(object, error) ||
        !(entry->hosts = json_value_required(object, "hosts", TOKEN_STRING, error)) ||
        !json_value_count_hosts(entry->hosts, &count, error) ||
        !read_ids(object, "cores", &entry->cores, error) || !read_ids(object, "gpus", &entry->gpus, error) ||
        !json_value_optional(object, "properties", TOKEN_ARRAY, &entry->properties, error))
        return false;
    entry->host_count = count;
    return count > 0 || json_value_fail(entry->hosts, error, "\"hosts\" names no host");
}

static const JsonValue *first_property(const Entry *entry)
{
    return entry->properties ? entry->properties->first : NULL;
}

static bool announce_entry(Entry *entry, const JsonValue *object)
{
    Inventory *inventory = entry->inventory;
    uint64_t each = 1 + jslm_idset_count(&entry->cores) + jslm_idset_count(&entry->gpus);
    for (const JsonValue *property = first_property(entry); property; property = property->next, each++)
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
    for (const JsonValue *property = first_property(entry); ok && property; property = property->next)
        ok = inventory_add_property(inventory, host->rank, property->text);
    return ok ? JSLM_OK : JSLM_NO_MEMORY;
}

static bool apply_entry(Entry *entry, const JsonValue *object)
{
    (void)object;
    return visit_hosts(entry->hosts, configure_host, entry);
}

static bool for_each_entry(Inventory *inventory, const JsonValue *config,
                           bool act(Entry *, const JsonValue *))
{
    bool ok = true;
    for (const JsonValue *object = config->first; ok && object; object = object->next) {
        Entry entry = {.inventory = inventory};
        ok = read_entry(&entry, object) && act(&entry, object);
        jslm_idset_free(&entry.cores);
        jslm_idset_free(&entry.gpus);
    }
    return ok;
}

static bool read_config(Inventory *inventory, const JsonValue *config)
{
    if (!config->first)
        return json_value_fail(config, inventory->error, "the list is empty, so there are no hosts");
    if (!for_each_entry(inventory, config, announce_entry) || !for_each_entry(inventory, config, apply_entry))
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

static jslm_status exclude_host(void *context, const char *name)
{
    Entry *entry = context;
    uint32_t rank = name_table_find(&entry->inventory->names, name);
    if (rank == JSLM_NONE) {
        json_value_fail(entry->hosts, entry->inventory->error, "\"exclude\" names an unknown host, %.64s",
                        name);
        return JSLM_INVALID;
    }
    inventory_host(entry->inventory, rank)->left_out = true;
    return JSLM_OK;
}

static bool exclude_ranks(Inventory *inventory, const JsonValue *exclude, const jslm_idset *ranks)
{
    uint32_t count = inventory_host_count(inventory);
    if (ranks->range_count > 0 && ranks->ranges[ranks->range_count - 1].last >= count)
        return json_value_fail(exclude, inventory->error, "\"exclude\" has rank %u, but the last rank is %u",
                               ranks->ranges[ranks->range_count - 1].last, count - 1);
    for (uint32_t rank = 0; rank < count; rank++)
        inventory_host(inventory, rank)->left_out |= jslm_idset_contains(ranks, rank);
    return true;
}

/* It is an idset if it can be, and else a hostlist. */
static bool read_exclude(Inventory *inventory, const JsonValue *exclude)
{
    jslm_idset ranks = {0};
    size_t count;
    bool ok = jslm_idset_parse(exclude->text, &ranks, NULL) == JSLM_OK
                  ? exclude_ranks(inventory, exclude, &ranks)
                  : json_value_count_hosts(exclude, &count, inventory->error) &&
                        visit_hosts(exclude, exclude_host, &(Entry){.inventory = inventory});
    jslm_idset_free(&ranks);
    return ok;
}

/* ---- Tables ------------------------------------------------------------------------------------------- */

static bool read_resource_table(Inventory *inventory, const JsonValue *table)
{
    ClusterError *error = inventory->error;
    const JsonValue *config, *path, *exclude, *scheduling;
    if (!json_value_optional(table, "config", TOKEN_ARRAY, &config, error) ||
        !json_value_optional(table, "path", TOKEN_STRING, &path, error) ||
        !json_value_optional(table, "scheduling", TOKEN_STRING, &scheduling, error) ||
        !json_value_optional(table, "exclude", TOKEN_STRING, &exclude, error))
        return false;
    if (scheduling)
        return json_value_fail(scheduling, error,
                               "this configuration keeps its resource graph in %.120s; give the output of "
                               "`flux resource R`, which includes it",
                               scheduling->text);
    if (!config && path)
        return json_value_fail(
            path, error, "this configuration keeps its resources in %.200s; give that file", path->text);
    if (!config)
        return json_value_fail(
            table, error, "this configuration has no resource.config; give the output of `flux resource R`");
    return read_config(inventory, config) && (!exclude || read_exclude(inventory, exclude));
}

static bool read_root(Inventory *inventory, const JsonValue *root)
{
    if (root->kind == TOKEN_ARRAY)
        return read_config(inventory, root);
    const JsonValue *table;
    return json_value_optional(root, "resource", TOKEN_OBJECT, &table, inventory->error) &&
           read_bootstrap(inventory, root) && read_resource_table(inventory, table ? table : root);
}

jslm_cluster *flux_config_read(Input *input, ClusterError *error)
{
    JsonCollector document = {.error = error};
    Inventory inventory = {.error = error};
    Assembly assembly = {0};
    bool ok = json_stream_read(input, json_collect, &document, error) &&
              read_root(&inventory, document.root) &&
              assembly_open(&assembly, document.root->position, error);
    uint32_t root = ok ? assembly_add_plain(&assembly, JSLM_NONE, "cluster", 0) : JSLM_NONE;
    ok = root != JSLM_NONE && inventory_assemble_rest(&inventory, &assembly, root);
    jslm_cluster *cluster = ok ? assembly_finish(&assembly) : NULL;
    assembly_close(&assembly);
    inventory_free(&inventory);
    json_collector_free(&document);
    return cluster;
}
