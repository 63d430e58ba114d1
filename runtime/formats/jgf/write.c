/* Writes a cluster or an allocation as JGF. A vertex's id in the file is its number in the cluster. */
#include <inttypes.h>
#include <string.h>

#include "runtime/formats/cluster.h"
#include "runtime/formats/jgf/jgf.h"
#include "runtime/formats/jgf/paths.h"
#include "runtime/formats/model/graph.h"
#include "runtime/formats/model/queue_json.h"

typedef struct {
    const jslm_cluster *cluster;
    Writer out;
    JgfPaths paths;
    jslm_buffer name;
} JgfWriter;

static uint32_t added_root(const JgfWriter *writer)
{
    return jslm_cluster_vertex_count(writer->cluster);
}

/* The basename is the name less the id at its end. */
static void write_names(JgfWriter *writer, const jslm_vertex_info *info)
{
    Writer *out = &writer->out;
    writer->name.length = 0;
    Writer name = writer_open(&writer->name);
    append_vertex_name(&name, info);
    if (!writer_check(out, !name.failed))
        return;
    write_text(out, ",\"name\":");
    json_out_string(out, writer->name.data);
    char id[24];
    size_t digits = (size_t)snprintf(id, sizeof id, "%" PRId64, info->id), length = writer->name.length;
    if (length > digits && strcmp(writer->name.data + length - digits, id) == 0)
        writer->name.data[length - digits] = '\0';
    write_text(out, ",\"basename\":");
    json_out_string(out, writer->name.data);
}

/* Leaves the vertex and its metadata open. */
static void begin_vertex(JgfWriter *writer, const SubgraphVertex *vertex, const jslm_vertex_info *info)
{
    Writer *out = &writer->out;
    json_out_separate(out);
    write_text(out, "{\"id\":\"");
    json_out_number(out, vertex->vertex);
    write_text(out, "\",\"metadata\":{\"type\":");
    json_out_string(out, info->type);
    write_names(writer, info);
    write_text(out, ",\"id\":");
    json_out_number(out, info->id);
    write_text(out, ",\"uniq_id\":");
    json_out_number(out, vertex->vertex);
    write_text(out, ",\"rank\":");
    json_out_number(out, info->rank);
    write_text(out, vertex->exclusive ? ",\"exclusive\":true" : ",\"exclusive\":false");
    write_text(out, ",\"unit\":");
    const char *unit = info->unit;
    if (vertex->amount)
        jslm_cluster_amount(writer->cluster, vertex->vertex, &unit);
    json_out_string(out, unit);
    write_text(out, ",\"size\":");
    json_out_number(out, (int64_t)(vertex->amount ? vertex->amount : info->size));
    if (info->down)
        write_text(out, ",\"status\":1");
}

static void write_vertex(JgfWriter *writer, const SubgraphVertex *vertex)
{
    jslm_vertex_info info;
    jslm_cluster_vertex(writer->cluster, vertex->vertex, &info);
    begin_vertex(writer, vertex, &info);
    if (info.attribute_count > 0)
        json_out_attributes(&writer->out, "properties", writer->cluster, vertex->vertex);
    write_text(&writer->out, ",\"paths\":");
    jgf_paths_write(&writer->paths, vertex->vertex, &writer->out);
    write_text(&writer->out, "}}");
}

static void write_added_root(JgfWriter *writer)
{
    jslm_vertex_info info = {.type = "cluster", .name = ADDED_ROOT_NAME, .unit = "", .rank = -1, .size = 1};
    begin_vertex(writer, &(SubgraphVertex){.vertex = added_root(writer)}, &info);
    write_text(&writer->out, ",\"paths\":{\"" CONTAINMENT "\":\"/" ADDED_ROOT_NAME "\"}}}");
}

static void write_edge(Writer *out, const jslm_edge *edge)
{
    json_out_separate(out);
    write_text(out, "{\"source\":\"");
    json_out_number(out, edge->from);
    write_text(out, "\",\"target\":\"");
    json_out_number(out, edge->to);
    write_text(out, "\",\"metadata\":{\"subsystem\":");
    json_out_string(out, edge->subsystem);
    write_text(out, "}}");
}

static void write_edge_from_parent(JgfWriter *writer, uint32_t vertex)
{
    jslm_vertex_info info;
    jslm_cluster_vertex(writer->cluster, vertex, &info);
    if (info.parent != JSLM_NONE)
        write_edge(&writer->out, &(jslm_edge){CONTAINMENT, info.parent, vertex});
    else if (writer->paths.adds_root && is_in_containment(&info))
        write_edge(&writer->out, &(jslm_edge){CONTAINMENT, added_root(writer), vertex});
}

static void write_queues(JgfWriter *writer)
{
    Writer *out = &writer->out;
    jslm_queue queue;
    write_text(out, ",\"metadata\":{\"" JGF_QUEUES "\":[");
    for (uint32_t i = 0; jslm_cluster_queue(writer->cluster, i, &queue); i++) {
        json_out_separate(out);
        write_text(out, "{");
        queue_write_json(&queue, out);
        write_text(out, "}");
    }
    write_text(out, "]}");
}

static void write_graph(JgfWriter *writer, const Subgraph *subgraph, bool with_queues)
{
    const SubgraphVertex *vertices = RECORDS(subgraph->vertices, SubgraphVertex);
    size_t count = RECORD_COUNT(subgraph->vertices, SubgraphVertex);
    write_text(&writer->out, "{\"graph\":{\"nodes\":[");
    if (writer->paths.adds_root)
        write_added_root(writer);
    for (size_t i = 0; i < count; i++)
        write_vertex(writer, &vertices[i]);
    write_text(&writer->out, "],\"edges\":[");
    for (size_t i = 0; i < count; i++)
        write_edge_from_parent(writer, vertices[i].vertex);
    for (size_t i = 0; i < RECORD_COUNT(subgraph->edges, jslm_edge); i++)
        write_edge(&writer->out, RECORDS(subgraph->edges, jslm_edge) + i);
    write_text(&writer->out, "]");
    if (with_queues)
        write_queues(writer);
    write_text(&writer->out, "}}");
}

/* Frees the subgraph. */
static jslm_status write_subgraph(Subgraph subgraph, bool with_queues, jslm_buffer *out)
{
    JgfWriter writer = {.cluster = subgraph.cluster, .out = writer_open(out)};
    if (writer_check(&writer.out, !subgraph.failed && jgf_paths_open(&writer.paths, &subgraph)))
        write_graph(&writer, &subgraph, with_queues);
    jgf_paths_close(&writer.paths);
    jslm_buffer_free(&writer.name);
    subgraph_free(&subgraph);
    return jslm_writer_close(&writer.out);
}

jslm_status cluster_write_jgf(const jslm_cluster *cluster, jslm_buffer *out)
{
    return write_subgraph(subgraph_of_cluster(cluster), jslm_cluster_queue_count(cluster) > 0, out);
}

jslm_status allocation_write_jgf(const jslm_cluster *cluster, const jslm_allocation *allocation,
                                 jslm_buffer *out)
{
    return write_subgraph(subgraph_of_allocation(cluster, allocation), false, out);
}
