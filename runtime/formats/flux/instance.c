#include "runtime/formats/flux/instance.h"

#include "runtime/formats/flux/parts.h"
#include "runtime/formats/rv1/parts.h"

typedef struct {
    const JsonValue *config; /* NULL if it is empty */
    const jslm_idset *down_ranks;
} Instance;

static bool blame_config(ClusterError *error)
{
    snprintf(error->file, sizeof error->file, "flux config get");
    return false;
}

static bool exclude_hosts(Inventory *inventory, const void *context)
{
    const Instance *instance = context;
    ClusterError *error = inventory->error;
    const JsonValue *resource = json_value_optional(instance->config, "resource", TOKEN_OBJECT, error);
    const JsonValue *exclude = json_value_optional(resource, "exclude", TOKEN_STRING, error);
    return (exclude ? flux_exclude_hosts(inventory, exclude, FLUX_ACCEPTED) : cluster_ok(error)) ||
           blame_config(error);
}

static bool add_state(Inventory *inventory, const void *context)
{
    const Instance *instance = context;
    for (uint32_t i = 0; instance->down_ranks && i < inventory_host_count(inventory); i++) {
        const InventoryHost *host = inventory_host(inventory, i);
        jslm_error cause;
        if (!host->left_out && jslm_idset_contains(instance->down_ranks, host->rank) &&
            !cluster_accepted(inventory->error,
                              jslm_builder_set_down(inventory->assembly.builder, host->vertex, &cause),
                              &cause, host->position))
            return false;
    }
    return flux_add_queues(inventory, instance->config, FLUX_ACCEPTED) || blame_config(inventory->error);
}

static bool read_config(const char *text, size_t size, JsonCollector *document)
{
    Input input = {.rest = size ? text : "", .rest_size = size};
    ClusterError *error = document->error;
    bool ok = input_open(&input, error) &&
              (!size || (json_stream_read(&input, json_collect, document, error) &&
                         json_value_expect(document->root, TOKEN_OBJECT, "the configuration", error)));
    input_close(&input);
    return ok || blame_config(error);
}

jslm_cluster *flux_read_instance(const char *r, size_t r_size, const char *config, size_t config_size,
                                 const jslm_idset *down_ranks, ClusterError *error)
{
    JsonCollector document = {.error = error};
    Input input = {.rest = r_size ? r : "", .rest_size = r_size};
    jslm_cluster *cluster = NULL;
    if (read_config(config, config_size, &document) && input_open(&input, error))
        cluster = rv1_read_amended(
            &input, &(Rv1Amendment){exclude_hosts, add_state, &(Instance){document.root, down_ranks}}, error);
    input_close(&input);
    json_collector_free(&document);
    return cluster;
}
