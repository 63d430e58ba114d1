/* Reads Rv1. The graph's tokens go straight to the JGF reader, since it may be huge; the rest is collected.
 */
#include "runtime/formats/rv1.h"

#include "runtime/formats/error.h"
#include "runtime/formats/jgf.h"
#include "runtime/formats/rv1_parts.h"

typedef struct {
    JsonCollector document;
    JgfReader *jgf;       /* NULL until a graph starts */
    unsigned graph_depth; /* objects and arrays that are open in the graph */
} Reader;

static bool is_graph_next(const JsonCollector *document)
{
    const JsonValue *open = document->open;
    return open && open->parent == document->root && open->kind == TOKEN_OBJECT && open->key &&
           strcmp(open->key, "scheduling") == 0 && document->key.data &&
           strcmp(document->key.data, "graph") == 0;
}

static bool start_graph(Reader *reader, const JsonToken *token)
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
    Reader *reader = context;
    if (reader->graph_depth > 0) {
        reader->graph_depth += (token->kind & (TOKEN_OBJECT | TOKEN_ARRAY)) != 0;
        reader->graph_depth -= token->kind == TOKEN_END;
        return jgf_reader_token(reader->jgf, token);
    }
    if (token->kind == TOKEN_OBJECT && is_graph_next(&reader->document))
        return start_graph(reader, token);
    return json_collect(&reader->document, token);
}

static bool check_version(const JsonValue *root, ClusterError *error)
{
    const JsonValue *version = json_value_required(root, "version", TOKEN_NUMBER, error);
    int64_t number;
    JsonToken token = {.kind = TOKEN_NUMBER, .text = version ? version->text : ""};
    token.length = strlen(token.text);
    return version &&
           ((json_token_integer(&token, &number) && number == 1) ||
            json_value_fail(version, error, "an R with \"execution\" must be of version 1, not %.32s",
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
static bool find_topology(const JsonValue *root, const JsonValue **children, ClusterError *error)
{
    const JsonValue *scheduling, *writer = NULL, *malformed_graph;
    *children = NULL;
    if (!json_value_optional(root, "scheduling", TOKEN_OBJECT, &scheduling, error) ||
        (scheduling && !(json_value_optional(scheduling, "writer", TOKEN_STRING, &writer, error) &&
                         json_value_optional(scheduling, "graph", TOKEN_OBJECT, &malformed_graph, error))))
        return false;
    return !scheduling || (writer && !strstr(writer->text, "TreePool") && !has_topo(scheduling)) ||
           json_value_optional(scheduling, "children", TOKEN_ARRAY, children, error);
}

static bool assemble_graph(Reader *reader, Inventory *inventory, Assembly *assembly)
{
    jslm_cluster *graph = jgf_reader_finish(reader->jgf);
    jgf_reader_free(reader->jgf);
    reader->jgf = NULL;
    uint32_t root;
    bool ok = graph && rv1_assemble_graph(graph, inventory, assembly, &root);
    jslm_cluster_free(graph);
    return ok && inventory_assemble_rest(inventory, assembly, root);
}

static bool assemble_hosts(const JsonValue *topology, Inventory *inventory, Assembly *assembly)
{
    uint32_t root = assembly_add_plain(assembly, JSLM_NONE, "cluster", 0);
    return root != JSLM_NONE && (!topology || rv1_assemble_topology(topology, inventory, assembly, root)) &&
           inventory_assemble_rest(inventory, assembly, root);
}

static bool read_document(Reader *reader, Inventory *inventory, Assembly *assembly)
{
    const JsonValue *root = reader->document.root, *execution, *topology;
    ClusterError *error = inventory->error;
    if (!json_value_expect(root, TOKEN_OBJECT, "Rv1", error) ||
        !(execution = json_value_required(root, "execution", TOKEN_OBJECT, error)) ||
        !check_version(root, error) || !rv1_read_execution(execution, inventory) ||
        !find_topology(root, &topology, error) || !assembly_open(assembly, root->position, error))
        return false;
    if (reader->jgf)
        return assemble_graph(reader, inventory, assembly);
    if (inventory_host_count(inventory) == 0)
        return json_value_fail(execution, error, "this R has no hosts");
    return assemble_hosts(topology, inventory, assembly);
}

static jslm_cluster *finish(Assembly *assembly, const JsonValue *root)
{
    assembly->position = root->position;
    jslm_cluster *cluster = assembly_finish(assembly);
    if (!cluster || jslm_cluster_vertex_count(cluster) > 0)
        return cluster;
    jslm_cluster_free(cluster);
    json_value_fail(root, assembly->error, "this R has no hosts");
    return NULL;
}

jslm_cluster *rv1_read(Input *input, ClusterError *error)
{
    Reader reader = {.document = {.error = error}};
    Inventory inventory = {.error = error};
    Assembly assembly = {0};
    bool ok =
        json_stream_read(input, read_token, &reader, error) && read_document(&reader, &inventory, &assembly);
    jslm_cluster *cluster = ok ? finish(&assembly, reader.document.root) : NULL;
    assembly_close(&assembly);
    inventory_free(&inventory);
    jgf_reader_free(reader.jgf);
    json_collector_free(&reader.document);
    return cluster;
}
