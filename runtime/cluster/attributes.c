/* Gives a cluster the attributes that its builder was given. */
#include "runtime/cluster/builder.h"
#include "runtime/cluster/traits.h"

static int by_vertex_and_key(const void *left, const void *right)
{
    const Attribute *a = left, *b = right;
    return compare_keys((uint32_t[]){a->vertex, a->key, a->sequence},
                        (uint32_t[]){b->vertex, b->key, b->sequence}, 3);
}

static bool copy_attributes(jslm_cluster *cluster, const jslm_builder *builder, const uint32_t *numbers)
{
    size_t count = builder->attributes.length / sizeof(Attribute);
    Attribute *attributes = cluster->attributes = new_array(count, sizeof(Attribute));
    if (!attributes)
        return false;
    for (size_t i = 0; i < count; i++) {
        attributes[i] = ((const Attribute *)builder->attributes.data)[i];
        attributes[i].vertex = numbers[attributes[i].vertex];
    }
    qsort(attributes, count, sizeof *attributes, by_vertex_and_key);
    for (size_t i = 0; i < count; i++)
        if (i + 1 == count || attributes[i + 1].vertex != attributes[i].vertex ||
            attributes[i + 1].key != attributes[i].key)
            attributes[cluster->attribute_count++] = attributes[i];
    return true;
}

static void write_attributes(Writer *writer, const jslm_cluster *cluster, Range range, uint32_t shift)
{
    for (uint32_t i = range.first; i < range.end; i++) {
        Attribute attribute = cluster->attributes[i];
        attribute.vertex += shift;
        write_bytes(writer, &attribute, sizeof attribute);
    }
}

/* Gives the vertices in each copy the attributes of their originals. */
static jslm_status spread_attributes(jslm_cluster *cluster, const jslm_builder *builder,
                                     const uint32_t *numbers, jslm_error *error)
{
    jslm_buffer all = {0};
    Writer writer = writer_open(&all);
    uint32_t next = 0;
    for (uint32_t i = 0; i < cluster->host_count && all.length / sizeof(Attribute) <= JSLM_MAX_MEMBERS; i++) {
        uint32_t host = cluster->hosts[i].vertex;
        const Draft *draft = draft_at(builder, jslm_origin_of(cluster, host).added);
        if (!draft->model)
            continue;
        uint32_t model = numbers[draft->model - 1];
        Range inside = {jslm_attributes_of(cluster, model).end,
                        jslm_attributes_of(cluster, cluster->vertices[model].end - 1).end};
        Range before = {next, jslm_attributes_of(cluster, host).end};
        write_attributes(&writer, cluster, before, 0);
        write_attributes(&writer, cluster, inside, host - model);
        next = before.end;
    }
    write_attributes(&writer, cluster, (Range){next, cluster->attribute_count}, 0);
    free(cluster->attributes);
    cluster->attributes = (Attribute *)all.data;
    cluster->attribute_count = (uint32_t)(all.length / sizeof(Attribute));
    if (writer.failed)
        return out_of_memory(error);
    return cluster->attribute_count > JSLM_MAX_MEMBERS ? jslm_over_limit(error, "attributes") : JSLM_OK;
}

/* Whether a vertex strictly inside a host has an attribute. */
static bool has_inner_attributes(const jslm_cluster *cluster)
{
    for (uint32_t i = 0; i < cluster->attribute_count; i++) {
        uint32_t vertex = cluster->attributes[i].vertex;
        if (cluster->vertices[vertex].host != JSLM_NONE && !shape_of(cluster, vertex)->is_host)
            return true;
    }
    return false;
}

jslm_status jslm_index_attributes(jslm_cluster *cluster, const jslm_builder *builder, const uint32_t *numbers,
                                  jslm_error *error)
{
    if (!copy_attributes(cluster, builder, numbers))
        return out_of_memory(error);
    jslm_status status = builder->has_copies && has_inner_attributes(cluster)
                             ? spread_attributes(cluster, builder, numbers, error)
                             : JSLM_OK;
    return status != JSLM_OK || jslm_index_traits(cluster) ? status : out_of_memory(error);
}
