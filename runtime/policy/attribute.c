/*
 * Ranks every vertex by an attribute, once. A vertex without it takes the rank of the nearest one above that
 * has it, or else the best beneath it: nodes follow their rack's bin, and a host is as good as its best GPU.
 */
#include "runtime/policy/policy.h"

/* Marks a rank taken from beneath, which a better one may still replace. JSLM_NONE has it too. */
#define FROM_BENEATH 0x80000000U

typedef struct {
    const char *text;
    double number;
    bool numeric, descending;
    uint32_t vertex;
} Value;

/* Numbers are converted to `unit`, the first that is met; one that does not convert counts as text. */
static Value read_value(const char *text, const char **unit)
{
    long double number = 0;
    const char *own_unit = jslm_read_number(text, &number);
    Ratio ratio;
    if (!own_unit || *own_unit == '.' || !jslm_unit_ratio(own_unit, *unit, &ratio))
        return (Value){.text = text};
    *unit = **unit ? *unit : own_unit;
    number = number * (long double)ratio.numerator / (long double)ratio.denominator;
    return (Value){.text = text, .number = (double)number, .numeric = true};
}

static int by_value(const void *left, const void *right)
{
    const Value *a = left;
    const Value *b = right;
    if (a->numeric != b->numeric)
        return a->numeric ? -1 : 1;
    int order = a->numeric ? (a->number > b->number) - (a->number < b->number)
                           : jslm_compare_versions(a->text, b->text);
    return a->descending ? -order : order;
}

static size_t collect_values(const jslm_cluster *cluster, const jslm_policy *wanted, Value *values)
{
    const char *unit = "";
    size_t count = 0;
    for (uint32_t i = 0; i < cluster->attribute_count; i++) {
        const Attribute *attribute = &cluster->attributes[i];
        if (strcmp(string_at(&cluster->strings, attribute->key), wanted->attribute) != 0)
            continue;
        values[count] = read_value(string_at(&cluster->strings, attribute->value), &unit);
        values[count].vertex = attribute->vertex;
        values[count++].descending = wanted->descending;
    }
    return count;
}

static void spread_ranks(const jslm_cluster *cluster, uint32_t *ranks)
{
    uint32_t end = cluster->vertex_count;
    for (uint32_t vertex = ROOT + 1; vertex < end; vertex++)
        if (ranks[vertex] == JSLM_NONE)
            ranks[vertex] = ranks[cluster->vertices[vertex].parent];
    for (uint32_t vertex = end - 1; vertex > ROOT; vertex--) {
        uint32_t *above = &ranks[cluster->vertices[vertex].parent];
        if (*above & FROM_BENEATH)
            *above = (uint32_t)smaller(*above, ranks[vertex] | FROM_BENEATH);
        ranks[vertex] &= ~FROM_BENEATH;
    }
}

static void assign_ranks(Policy *policy, const jslm_cluster *cluster, Value *values, size_t count)
{
    memset(policy->ranks, 0xff, cluster->vertex_count * sizeof *policy->ranks);
    qsort(values, count, sizeof *values, by_value);
    uint32_t rank = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t vertex = values[i].vertex;
        rank += i > 0 && by_value(&values[i - 1], &values[i]) != 0;
        policy->ranks[vertex] = rank;
        policy->varies_in_hosts |=
            cluster->vertices[vertex].host != JSLM_NONE && !shape_of(cluster, vertex)->is_host;
    }
    spread_ranks(cluster, policy->ranks);
}

jslm_status jslm_rank_by_attribute(Policy *policy, const jslm_cluster *cluster, const jslm_policy *wanted,
                                   jslm_error *error)
{
    if (!wanted->attribute)
        return jslm_fail(error, JSLM_INVALID, "the policy names no attribute");
    policy->ranks = new_array(cluster->vertex_count, sizeof *policy->ranks);
    Value *values = policy->ranks ? new_array(cluster->attribute_count, sizeof *values) : NULL;
    if (!values)
        return out_of_memory(error);
    size_t count = collect_values(cluster, wanted, values);
    assign_ranks(policy, cluster, values, count);
    free(values);
    if (count == 0)
        return jslm_fail(error, JSLM_INVALID, "nothing in the cluster has the attribute `%.100s`",
                         wanted->attribute);
    return JSLM_OK;
}
