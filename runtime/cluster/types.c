/* The first stage of finishing a cluster: its types, and one unit for each pool. */
#include "runtime/cluster/builder.h"
#include "runtime/util/units.h"

typedef struct {
    const char *type_name;
    uint32_t kind;
} NamedKind;

static int by_type_name(const void *left, const void *right)
{
    const NamedKind *a = left;
    const NamedKind *b = right;
    int order = strcmp(a->type_name, b->type_name);
    return order ? order : (a->kind > b->kind) - (a->kind < b->kind);
}

static bool number_types(jslm_cluster *cluster)
{
    NamedKind *sorted = new_array(cluster->kind_count, sizeof *sorted);
    if (!sorted)
        return false;
    for (uint32_t i = 0; i < cluster->kind_count; i++)
        sorted[i] = (NamedKind){string_at(&cluster->strings, cluster->kinds[i].type_name), i};
    qsort(sorted, cluster->kind_count, sizeof *sorted, by_type_name);
    for (uint32_t i = 0; i < cluster->kind_count; i++) {
        Kind *kind = &cluster->kinds[sorted[i].kind];
        if (i == 0 || sorted[i].type_name != sorted[i - 1].type_name)
            cluster->types[cluster->type_count++].name = kind->type_name;
        kind->type = cluster->type_count - 1;
    }
    free(sorted);
    return true;
}

static bool to_type_unit(const jslm_cluster *cluster, const Kind *kind, Ratio *ratio)
{
    const Strings *strings = &cluster->strings;
    return jslm_unit_ratio(string_at(strings, kind->unit),
                           string_at(strings, cluster->types[kind->type].unit), ratio);
}

static jslm_status units_clash(const jslm_cluster *cluster, const jslm_builder *builder, uint32_t index,
                               jslm_error *error)
{
    const Kind *kind = &cluster->kinds[index];
    uint32_t vertex = 0;
    while (draft_at(builder, vertex)->kind != index)
        vertex++;
    return at_vertex(error, vertex,
                     jslm_fail(error, JSLM_INVALID,
                               "%.60s comes in both %.40s and %.40s, which do not convert",
                               type_name(cluster, kind->type),
                               string_at(&cluster->strings, cluster->types[kind->type].unit),
                               string_at(&cluster->strings, kind->unit)));
}

static jslm_status choose_units(jslm_cluster *cluster, const jslm_builder *builder, jslm_error *error)
{
    Ratio ratio;
    for (uint32_t i = 0; i < cluster->kind_count; i++) {
        const Kind *kind = &cluster->kinds[i];
        Type *type = &cluster->types[kind->type];
        type->pool |= kind->unit || kind->size > 1;
        if (!to_type_unit(cluster, kind, &ratio))
            return units_clash(cluster, builder, i, error);
        if (!type->unit || ratio.numerator < ratio.denominator)
            type->unit = kind->unit;
    }
    for (uint32_t i = 0; i < cluster->kind_count; i++) {
        Kind *kind = &cluster->kinds[i];
        to_type_unit(cluster, kind, &ratio);
        kind->amount = jslm_scale_down(kind->size, ratio);
    }
    return JSLM_OK;
}

jslm_status jslm_gather_types(jslm_cluster *cluster, const jslm_builder *builder, jslm_error *error)
{
    cluster->kind_count = (uint32_t)(builder->kinds.length / sizeof(Kind));
    cluster->kinds = new_array(cluster->kind_count, sizeof(Kind));
    cluster->types = new_array(cluster->kind_count, sizeof(Type));
    if (!cluster->kinds || !cluster->types)
        return out_of_memory(error);
    if (cluster->kind_count)
        memcpy(cluster->kinds, builder->kinds.data, builder->kinds.length);
    if (!number_types(cluster))
        return out_of_memory(error);
    cluster->node_type = jslm_find_type(cluster, "node");
    cluster->socket_type = jslm_find_type(cluster, "socket");
    cluster->core_type = jslm_find_type(cluster, "core");
    cluster->gpu_type = jslm_find_type(cluster, "gpu");
    return choose_units(cluster, builder, error);
}
