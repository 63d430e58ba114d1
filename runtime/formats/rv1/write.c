/* Writes a whole cluster as Rv1 (RFC 20). An allocation's Rv1 is written by libjslmatch. */
#include "runtime/formats/jgf/paths.h"
#include "runtime/formats/model/inventory.h"

/* Groups map a text to the ranks that go with it: the "children" of an R_lite entry, or a property. */
static bool add_to_group(NameTable *groups, const char *text, int64_t rank)
{
    jslm_idset *ranks = name_table_value(groups, text, sizeof *ranks);
    return ranks && jslm_idset_add(ranks, (uint32_t)rank, (uint32_t)rank) == JSLM_OK;
}

static void free_groups(NameTable *groups)
{
    for (uint32_t i = 0; i < groups->count; i++)
        jslm_idset_free(RECORDS(groups->values, jslm_idset) + i);
    name_table_free(groups);
}

static bool has_type(const jslm_vertex_info *info, const char *type)
{
    return strcmp(info->type, type) == 0;
}

static bool is_listed_property(const jslm_attribute *attribute)
{
    return !*attribute->value && is_property_name(attribute->key);
}

/* ---- The "execution" key ------------------------------------------------------------------------------ */

static void write_children(const jslm_cluster *cluster, uint32_t host, Writer *out)
{
    jslm_idset cores = {0}, gpus = {0};
    jslm_vertex_info info;
    jslm_cluster_vertex(cluster, host, &info);
    for (uint32_t vertex = host + 1, end = info.end; vertex < end; vertex++) {
        jslm_cluster_vertex(cluster, vertex, &info);
        jslm_idset *ids = has_type(&info, "core") ? &cores : has_type(&info, "gpu") ? &gpus : NULL;
        out->failed |= ids && jslm_idset_add(ids, (uint32_t)info.id, (uint32_t)info.id) != JSLM_OK;
    }
    write_text(out, "{");
    json_out_idset_member(out, "core", &cores);
    if (gpus.range_count > 0)
        json_out_idset_member(out, "gpu", &gpus);
    write_text(out, "}");
    jslm_idset_free(&cores);
    jslm_idset_free(&gpus);
}

static void write_r_lite(const jslm_cluster *cluster, Writer *out)
{
    NameTable entries = {0};
    jslm_buffer text = {0};
    jslm_vertex_info host;
    for (uint32_t i = 0; !out->failed && jslm_cluster_vertex(cluster, jslm_cluster_host(cluster, i), &host);
         i++) {
        text.length = 0;
        Writer children = writer_open(&text);
        write_children(cluster, host.host, &children);
        out->failed = children.failed || !add_to_group(&entries, text.data, host.rank);
    }
    write_text(out, "\"R_lite\":[");
    for (uint32_t i = 0; !out->failed && i < entries.count; i++) {
        json_out_separate(out);
        write_text(out, "{\"rank\":");
        json_out_idset(out, RECORDS(entries.values, jslm_idset) + i);
        json_out_key(out, "children");
        write_text(out, name_table_name(&entries, i));
        write_text(out, "}");
    }
    write_text(out, "]");
    jslm_buffer_free(&text);
    free_groups(&entries);
}

static void write_nodelist(const jslm_cluster *cluster, Writer *out)
{
    uint32_t count = jslm_cluster_host_count(cluster);
    const char **names = calloc(count + 1, sizeof *names);
    jslm_vertex_info host;
    for (uint32_t i = 0; names && jslm_cluster_vertex(cluster, jslm_cluster_host(cluster, i), &host); i++)
        names[i] = host.name;
    if (writer_check(out, names != NULL))
        json_out_nodelist(out, names, count);
    free(names);
}

static void write_properties(const jslm_cluster *cluster, Writer *out)
{
    NameTable properties = {0};
    jslm_vertex_info host;
    jslm_attribute attribute;
    for (uint32_t i = 0; jslm_cluster_vertex(cluster, jslm_cluster_host(cluster, i), &host); i++)
        for (uint32_t k = 0; !out->failed && jslm_cluster_attribute(cluster, host.host, k, &attribute); k++)
            out->failed =
                is_listed_property(&attribute) && !add_to_group(&properties, attribute.key, host.rank);
    if (!out->failed && properties.count > 0) {
        write_text(out, ",\"properties\":{");
        for (uint32_t i = 0; i < properties.count; i++)
            json_out_idset_member(out, name_table_name(&properties, i),
                                  RECORDS(properties.values, jslm_idset) + i);
        write_text(out, "}");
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
    return jslm_cluster_edge_count(cluster) == 0 && jslm_cluster_queue_count(cluster) == 0 &&
           jslm_cluster_host_count(cluster) > 0;
}

jslm_status cluster_write_rv1(const jslm_cluster *cluster, jslm_buffer *out)
{
    Writer json = writer_open(out);
    write_text(&json, "{\"version\":1,\"execution\":{");
    write_r_lite(cluster, &json);
    write_nodelist(cluster, &json);
    write_properties(cluster, &json);
    write_text(&json, "}");
    if (!is_flat(cluster)) {
        json_out_key(&json, "scheduling");
        json.failed |= cluster_write_jgf(cluster, out) != JSLM_OK;
    }
    write_text(&json, "}");
    return jslm_writer_close(&json);
}
