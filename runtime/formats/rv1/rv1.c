/* Reads Rv1. The graph may be huge, so its tokens go straight to the JGF reader; the rest is collected. */
#include "runtime/formats/jgf/jgf.h"
#include "runtime/formats/readers.h"
#include "runtime/formats/rv1/parts.h"

static bool is_graph_next(const JsonCollector *document)
{
    const JsonValue *open = document->open;
    return open && open->parent == document->root && open->kind == TOKEN_OBJECT && open->key &&
           strcmp(open->key, "scheduling") == 0 && document->key.data &&
           strcmp(document->key.data, "graph") == 0;
}

static bool start_graph(Rv1Reader *reader, const JsonToken *token)
{
    if (reader->jgf)
        return cluster_fail(reader->document.error, CLUSTER_INVALID, json_token_position(token),
                            "\"graph\" is given twice");
    reader->jgf = jgf_reader_of_graph(token, reader->document.error);
    reader->graph_depth = 1;
    return reader->jgf != NULL;
}

static bool read_token(void *context, const JsonToken *token)
{
    Rv1Reader *reader = context;
    if (reader->graph_depth > 0) {
        reader->graph_depth += (token->kind & (TOKEN_OBJECT | TOKEN_ARRAY)) != 0;
        reader->graph_depth -= token->kind == TOKEN_END;
        return jgf_reader_token(reader->jgf, token);
    }
    if (token->kind == TOKEN_OBJECT && is_graph_next(&reader->document))
        return start_graph(reader, token);
    return json_collect(&reader->document, token);
}

bool rv1_check_version(const JsonValue *root, ClusterError *error)
{
    const JsonValue *version = json_value_required(root, "version", TOKEN_NUMBER, error);
    int64_t number;
    return version && ((json_value_integer(version, &number) && number == 1) ||
                       JSON_FAIL(error, version, "an R with \"execution\" must be of version 1, not %.32s",
                                 version->text));
}

static bool has_topo(const JsonValue *scheduling)
{
    for (const JsonValue *list = scheduling->first; list; list = list->next) {
        const JsonValue *entry = strcmp(list->key, "children") == 0 ? list->first : NULL;
        for (const JsonValue *member = entry ? entry->first : NULL; member; member = member->next)
            if (member->key && strcmp(member->key, "topo") == 0)
                return true;
    }
    return false;
}

/* RFC 49's "children", or NULL. What another scheduler wrote is to be ignored, says RFC 20. */
static const JsonValue *find_topology(const JsonValue *root, ClusterError *error)
{
    const JsonValue *scheduling = json_value_optional(root, "scheduling", TOKEN_OBJECT, error);
    const JsonValue *writer = json_value_optional(scheduling, "writer", TOKEN_STRING, error);
    json_value_optional(scheduling, "graph", TOKEN_OBJECT, error); /* only a malformed one was collected */
    bool is_foreign = writer && !strstr(writer->text, "TreePool") && !has_topo(scheduling);
    return is_foreign ? NULL : json_value_optional(scheduling, "children", TOKEN_ARRAY, error);
}

bool rv1_read_parts(Input *input, Rv1Reader *reader, ClusterError *error)
{
    *reader = (Rv1Reader){.document.error = error, .inventory.error = error};
    if (!json_stream_read(input, read_token, reader, error))
        return false;
    const JsonValue *root = reader->document.root;
    if (!json_value_expect(root, TOKEN_OBJECT, "Rv1", error) ||
        !(reader->execution = json_value_required(root, "execution", TOKEN_OBJECT, error)) ||
        !rv1_check_version(root, error) || !rv1_read_execution(reader->execution, &reader->inventory))
        return false;
    reader->topology = find_topology(root, error);
    return cluster_ok(error);
}

jslm_cluster *rv1_take_graph(Rv1Reader *reader)
{
    jslm_cluster *graph = jgf_reader_finish(reader->jgf);
    jgf_reader_free(reader->jgf);
    reader->jgf = NULL;
    return graph;
}

void rv1_close(Rv1Reader *reader)
{
    inventory_free(&reader->inventory);
    jgf_reader_free(reader->jgf);
    json_collector_free(&reader->document);
}

static void assemble_graph(Rv1Reader *reader, bool with_queues)
{
    jslm_cluster *graph = rv1_take_graph(reader);
    if (graph)
        rv1_assemble_graph(graph, &reader->inventory, with_queues);
    jslm_cluster_free(graph);
}

static void assemble_hosts(const JsonValue *topology, Inventory *inventory)
{
    uint32_t root = assembly_add_plain(&inventory->assembly, JSLM_NONE, "cluster", 0);
    rv1_assemble_topology(topology, inventory, root);
    inventory_assemble_rest(inventory, root);
}

static bool assemble(Rv1Reader *reader, const Rv1Amendment *amendment)
{
    Inventory *inventory = &reader->inventory;
    ClusterError *error = inventory->error;
    if ((amendment && !amendment->before_assembly(inventory, amendment->context)) ||
        !assembly_open(&inventory->assembly, reader->document.root->position, error))
        return false;
    if (reader->jgf)
        assemble_graph(reader, !amendment);
    else if (inventory_host_count(inventory) > 0)
        assemble_hosts(reader->topology, inventory);
    else
        JSON_FAIL(error, reader->execution, "this R has no hosts");
    return cluster_ok(error) && (!amendment || amendment->after_assembly(inventory, amendment->context));
}

static jslm_cluster *finish(Assembly *assembly, const JsonValue *root)
{
    assembly->position = root->position;
    jslm_cluster *cluster = assembly_finish(assembly);
    if (!cluster || jslm_cluster_vertex_count(cluster) > 0)
        return cluster;
    jslm_cluster_free(cluster);
    JSON_FAIL(assembly->error, root, "this R has no hosts");
    return NULL;
}

jslm_cluster *rv1_read(Input *input, ClusterError *error)
{
    return rv1_read_amended(input, NULL, error);
}

jslm_cluster *rv1_read_amended(Input *input, const Rv1Amendment *amendment, ClusterError *error)
{
    Rv1Reader reader;
    bool ok = rv1_read_parts(input, &reader, error) && assemble(&reader, amendment);
    jslm_cluster *cluster = ok ? finish(&reader.inventory.assembly, reader.document.root) : NULL;
    rv1_close(&reader);
    return cluster;
}
