/* Writes a cluster or an allocation as JGF. A vertex's id in the file is its number in the cluster. */
#include <inttypes.h>
#include <string.h>

#include "runtime/formats/cluster.h"
#include "runtime/formats/graph.h"
#include "runtime/formats/jgf_paths.h"

typedef struct {
    const jslm_cluster *cluster;
    JsonOut out;
    JgfPaths paths;
    jslm_buffer name;
} Writer;

static uint32_t added_root(const Writer *writer)
{
    return jslm_cluster_vertex_count(writer->cluster);
}

/* The basename is the name less the id at its end. */
static void write_names(Writer *writer, const jslm_vertex_info *info)
{
    JsonOut *out = &writer->out;
    writer->name.length = 0;
    JsonOut name = json_out_open(&writer->name);
    append_vertex_name(&name, info);
    out->failed |= name.failed;
    if (name.failed)
        return;
    json_out_text(out, ",\"name\":");
    json_out_string(out, writer->name.data);
    char id[24];
    size_t digits = (size_t)snprintf(id, sizeof id, "%" PRId64, info->id), length = writer->name.length;
    if (length > digits && strcmp(writer->name.data + length - digits, id) == 0)
        writer->name.data[length - digits] = '\0';
    json_out_text(out, ",\"basename\":");
    json_out_string(out, writer->name.data);
}

/* Leaves the vertex and its metadata open. */
static void begin_vertex(Writer *writer, const SubgraphVertex *vertex, const jslm_vertex_info *info)
{
    JsonOut *out = &writer->out;
    json_out_separate(out);
    json_out_text(out, "{\"id\":\"");
    json_out_number(out, vertex->vertex);
    json_out_text(out, "\",\"metadata\":{\"type\":");
    json_out_string(out, info->type);
    write_names(writer, info);
    json_out_text(out, ",\"id\":");
    json_out_number(out, info->id);
    json_out_text(out, ",\"uniq_id\":");
    json_out_number(out, vertex->vertex);
    json_out_text(out, ",\"rank\":");
    json_out_number(out, info->rank);
    json_out_text(out, vertex->exclusive ? ",\"exclusive\":true" : ",\"exclusive\":false");
    json_out_text(out, ",\"unit\":");
    const char *unit = info->unit;
    if (vertex->amount)
        jslm_cluster_amount(writer->cluster, vertex->vertex, &unit);
    json_out_string(out, unit);
    json_out_text(out, ",\"size\":");
    json_out_number(out, (int64_t)(vertex->amount ? vertex->amount : info->size));
    if (info->down)
        json_out_text(out, ",\"status\":1");
}

static void write_properties(Writer *writer, uint32_t vertex)
{
    JsonOut *out = &writer->out;
    json_out_text(out, ",\"properties\":{");
    jslm_attribute attribute;
    for (uint32_t i = 0; jslm_cluster_attribute(writer->cluster, vertex, i, &attribute); i++) {
        json_out_key(out, attribute.key);
        json_out_string(out, attribute.value);
    }
    json_out_text(out, "}");
}

static void write_vertex(Writer *writer, const SubgraphVertex *vertex)
{
    jslm_vertex_info info;
    jslm_cluster_vertex(writer->cluster, vertex->vertex, &info);
    begin_vertex(writer, vertex, &info);
    if (info.attribute_count > 0)
        write_properties(writer, vertex->vertex);
    json_out_text(&writer->out, ",\"paths\":");
    jgf_paths_write(&writer->paths, vertex->vertex, &writer->out);
    json_out_text(&writer->out, "}}");
}

static void write_added_root(Writer *writer)
{
    jslm_vertex_info info = {.type = "cluster", .name = ADDED_ROOT_NAME, .unit = "", .rank = -1, .size = 1};
    begin_vertex(writer, &(SubgraphVertex){.vertex = added_root(writer)}, &info);
    json_out_text(&writer->out, ",\"paths\":{\"" CONTAINMENT "\":\"/" ADDED_ROOT_NAME "\"}}}");
}

static void write_edge(JsonOut *out, const jslm_edge *edge)
{
    json_out_separate(out);
    json_out_text(out, "{\"source\":\"");
    json_out_number(out, edge->from);
    json_out_text(out, "\",\"target\":\"");
    json_out_number(out, edge->to);
    json_out_text(out, "\",\"metadata\":{\"subsystem\":");
    json_out_string(out, edge->subsystem);
    json_out_text(out, "}}");
}

static void write_edge_from_parent(Writer *writer, uint32_t vertex)
{
    jslm_vertex_info info;
    jslm_cluster_vertex(writer->cluster, vertex, &info);
    if (info.parent != JSLM_NONE)
        write_edge(&writer->out, &(jslm_edge){CONTAINMENT, info.parent, vertex});
    else if (writer->paths.adds_root && is_in_containment(&info))
        write_edge(&writer->out, &(jslm_edge){CONTAINMENT, added_root(writer), vertex});
}

static void write_graph(Writer *writer, const Subgraph *subgraph)
{
    const SubgraphVertex *vertices = (const SubgraphVertex *)subgraph->vertices.data;
    size_t count = subgraph_vertex_count(subgraph);
    json_out_text(&writer->out, "{\"graph\":{\"nodes\":[");
    if (writer->paths.adds_root)
        write_added_root(writer);
    for (size_t i = 0; i < count; i++)
        write_vertex(writer, &vertices[i]);
    json_out_text(&writer->out, "],\"edges\":[");
    for (size_t i = 0; i < count; i++)
        write_edge_from_parent(writer, vertices[i].vertex);
    for (size_t i = 0; i < subgraph_edge_count(subgraph); i++)
        write_edge(&writer->out, (const jslm_edge *)subgraph->edges.data + i);
    json_out_text(&writer->out, "]}}");
}

static jslm_status write_subgraph(const Subgraph *subgraph, jslm_buffer *out)
{
    Writer writer = {.cluster = subgraph->cluster, .out = json_out_open(out)};
    if (jgf_paths_open(&writer.paths, subgraph))
        write_graph(&writer, subgraph);
    else
        writer.out.failed = true;
    jgf_paths_close(&writer.paths);
    jslm_buffer_free(&writer.name);
    return json_out_close(&writer.out);
}

jslm_status cluster_write_jgf(const jslm_cluster *cluster, jslm_buffer *out)
{
    Subgraph subgraph = {.cluster = cluster};
    jslm_status status = subgraph_of_cluster(&subgraph) ? write_subgraph(&subgraph, out) : JSLM_NO_MEMORY;
    subgraph_free(&subgraph);
    return status;
}

jslm_status allocation_write_jgf(const jslm_cluster *cluster, const jslm_allocation *allocation,
                                 jslm_buffer *out)
{
    Subgraph subgraph = {.cluster = cluster};
    jslm_status status =
        subgraph_of_allocation(&subgraph, allocation) ? write_subgraph(&subgraph, out) : JSLM_NO_MEMORY;
    subgraph_free(&subgraph);
    return status;
}
