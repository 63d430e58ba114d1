/* Writes a whole cluster as Rv1 (RFC 20). An allocation's Rv1 is written by libjslmatch. */
#include <stdlib.h>
#include <string.h>

#include "runtime/formats/cluster.h"
#include "runtime/formats/jgf_paths.h"
#include "runtime/formats/rv1.h"

/* The ranks that go with each text: with the "children" of an R_lite entry, or with a property. */
typedef struct {
    NameTable texts;
    jslm_buffer ranks; /* a jslm_idset for each */
} RankGroups;

static jslm_idset *ranks_of(const RankGroups *groups, uint32_t index)
{
    return (jslm_idset *)groups->ranks.data + index;
}

static bool add_to_group(RankGroups *groups, const char *text, int64_t rank)
{
    uint32_t next = groups->texts.count, index = name_table_add(&groups->texts, text);
    if (index == JSLM_NONE || (index == next && jslm_buffer_append(&groups->ranks, &(jslm_idset){0},
                                                                   sizeof(jslm_idset)) != JSLM_OK))
        return false;
    return jslm_idset_add(ranks_of(groups, index), (uint32_t)rank, (uint32_t)rank) == JSLM_OK;
}

static void free_groups(RankGroups *groups)
{
    for (uint32_t i = 0; i < groups->ranks.length / sizeof(jslm_idset); i++)
        jslm_idset_free(ranks_of(groups, i));
    jslm_buffer_free(&groups->ranks);
    name_table_free(&groups->texts);
}

static bool has_type(const jslm_vertex_info *info, const char *type)
{
    return strcmp(info->type, type) == 0;
}

static bool is_listed_property(const jslm_attribute *attribute)
{
    return !*attribute->value && rv1_is_property_name(attribute->key);
}

/* ---- The "execution" key ------------------------------------------------------------------------------ */

static void write_children(const jslm_cluster *cluster, uint32_t host, JsonOut *out)
{
    jslm_idset cores = {0}, gpus = {0};
    jslm_vertex_info info;
    jslm_cluster_vertex(cluster, host, &info);
    for (uint32_t vertex = host + 1, end = info.end; vertex < end; vertex++) {
        jslm_cluster_vertex(cluster, vertex, &info);
        jslm_idset *ids = has_type(&info, "core") ? &cores : has_type(&info, "gpu") ? &gpus : NULL;
        out->failed |= ids && jslm_idset_add(ids, (uint32_t)info.id, (uint32_t)info.id) != JSLM_OK;
    }
    json_out_text(out, "{\"core\":");
    json_out_idset(out, &cores);
    if (gpus.range_count > 0) {
        json_out_key(out, "gpu");
        json_out_idset(out, &gpus);
    }
    json_out_text(out, "}");
    jslm_idset_free(&cores);
    jslm_idset_free(&gpus);
}

static void write_r_lite(const jslm_cluster *cluster, JsonOut *out)
{
    RankGroups entries = {0};
    jslm_buffer text = {0};
    jslm_vertex_info host;
    for (uint32_t i = 0; !out->failed && jslm_cluster_vertex(cluster, jslm_cluster_host(cluster, i), &host);
         i++) {
        text.length = 0;
        JsonOut children = json_out_open(&text);
        write_children(cluster, host.host, &children);
        out->failed = children.failed || !add_to_group(&entries, text.data, host.rank);
    }
    json_out_text(out, "\"R_lite\":[");
    for (uint32_t i = 0; !out->failed && i < entries.texts.count; i++) {
        json_out_separate(out);
        json_out_text(out, "{\"rank\":");
        json_out_idset(out, ranks_of(&entries, i));
        json_out_key(out, "children");
        json_out_text(out, name_table_name(&entries.texts, i));
        json_out_text(out, "}");
    }
    json_out_text(out, "]");
    jslm_buffer_free(&text);
    free_groups(&entries);
}

static void write_nodelist(const jslm_cluster *cluster, JsonOut *out)
{
    uint32_t count = jslm_cluster_host_count(cluster);
    const char **names = calloc(count + 1, sizeof *names);
    jslm_vertex_info host;
    for (uint32_t i = 0; names && jslm_cluster_vertex(cluster, jslm_cluster_host(cluster, i), &host); i++)
        names[i] = host.name;
    jslm_buffer hostlist = {0};
    out->failed |= !names || jslm_hostlist_format(names, count, &hostlist) != JSLM_OK;
    json_out_text(out, ",\"nodelist\":[");
    if (hostlist.length > 0)
        json_out_string(out, hostlist.data);
    json_out_text(out, "]");
    jslm_buffer_free(&hostlist);
    free(names);
}

static void write_properties(const jslm_cluster *cluster, JsonOut *out)
{
    RankGroups properties = {0};
    jslm_vertex_info host;
    jslm_attribute attribute;
    for (uint32_t i = 0; jslm_cluster_vertex(cluster, jslm_cluster_host(cluster, i), &host); i++)
        for (uint32_t k = 0; !out->failed && jslm_cluster_attribute(cluster, host.host, k, &attribute); k++)
            out->failed =
                is_listed_property(&attribute) && !add_to_group(&properties, attribute.key, host.rank);
    if (!out->failed && properties.texts.count > 0) {
        json_out_text(out, ",\"properties\":{");
        for (uint32_t i = 0; i < properties.texts.count; i++) {
            json_out_key(out, name_table_name(&properties.texts, i));
            json_out_idset(out, ranks_of(&properties, i));
        }
        json_out_text(out, "}");
    }
    free_groups(&properties);
}

/* ---- Whether "execution" says it all ------------------------------------------------------------------ */

static bool is_plain_node(const jslm_cluster *cluster, const jslm_vertex_info *info)
{
    jslm_attribute attribute;
    for (uint32_t i = 0; jslm_cluster_attribute(cluster, info->host, i, &attribute); i++)
        if (!is_listed_property(&attribute))
            return false;
    return has_type(info, "node") && jslm_cluster_host(cluster, (uint32_t)info->id) == info->host;
}

static bool is_plain_child(const jslm_vertex_info *info, const jslm_vertex_info *previous)
{
    bool repeats_id = has_type(previous, info->type) && previous->id == info->id;
    return (has_type(info, "core") || has_type(info, "gpu")) && info->host != JSLM_NONE &&
           info->parent == info->host && !info->name && !repeats_id;
}

/* Whether reading "execution" back gives the same cluster, apart from the root that holds the nodes. */
static bool is_flat(const jslm_cluster *cluster)
{
    jslm_vertex_info info, previous = {.type = ""};
    for (uint32_t vertex = 0; jslm_cluster_vertex(cluster, vertex, &info); vertex++, previous = info) {
        if (info.down || info.pool || !is_in_containment(&info))
            return false;
        bool is_root =
            has_type(&info, "cluster") && vertex == 0 && info.end == jslm_cluster_vertex_count(cluster);
        if (info.host == vertex ? !is_plain_node(cluster, &info)
                                : info.attribute_count > 0 || !(is_root || is_plain_child(&info, &previous)))
            return false;
    }
    return jslm_cluster_edge_count(cluster) == 0 && jslm_cluster_host_count(cluster) > 0;
}

jslm_status cluster_write_rv1(const jslm_cluster *cluster, jslm_buffer *out)
{
    JsonOut json = json_out_open(out);
    json_out_text(&json, "{\"version\":1,\"execution\":{");
    write_r_lite(cluster, &json);
    write_nodelist(cluster, &json);
    write_properties(cluster, &json);
    json_out_text(&json, "}");
    if (!is_flat(cluster)) {
        json_out_key(&json, "scheduling");
        json.failed |= cluster_write_jgf(cluster, out) != JSLM_OK;
    }
    json_out_text(&json, "}");
    return json_out_close(&json);
}
