/* Runs a request's `where` tests once on each value that the cluster has, leaving a bit set. */
#include "runtime/cluster/traits.h"
#include "runtime/match/bind/binding.h"

#include <stdio.h>

enum { UNORDERED = 2 }; /* beside -1, 0 and 1 */

static int sign(int value)
{
    return (value > 0) - (value < 0);
}

/* Compares the runs of digits at *a and *b by value, and moves past them. */
static int compare_digits(const char **a, const char **b)
{
    *a += strspn(*a, "0");
    *b += strspn(*b, "0");
    size_t a_length = strspn(*a, "0123456789");
    size_t b_length = strspn(*b, "0123456789");
    int order = a_length == b_length ? sign(memcmp(*a, *b, a_length)) : a_length < b_length ? -1 : 1;
    *a += a_length;
    *b += b_length;
    return order;
}

/* Only the same text is equal: "1.01" and "1.1" fall back on their bytes. */
int jslm_compare_versions(const char *a, const char *b)
{
    int tie = sign(strcmp(a, b));
    int order = 0;
    while (order == 0 && (*a || *b)) {
        if (is_digit(*a) && is_digit(*b))
            order = compare_digits(&a, &b);
        else
            order = sign((unsigned char)*a++ - (unsigned char)*b++);
    }
    return order ? order : tie;
}

const char *jslm_read_number(const char *text, long double *value)
{
    long double direction = *text == '-' ? -1 : 1;
    long double whole = 0;
    long exponent = 0;
    text += *text == '-' || *text == '+';
    if (!is_digit(text[*text == '.']))
        return NULL;
    for (bool fraction = false; is_digit(*text) || (*text == '.' && !fraction); text++) {
        exponent -= fraction;
        fraction |= *text == '.';
        whole = *text == '.' ? whole : whole * 10 + (*text - '0');
    }
    if ((*text == 'e' || *text == 'E') && is_digit(text[1 + (text[1] == '-' || text[1] == '+')])) {
        char *end = NULL;
        long written = strtol(text + 1, &end, 10);
        exponent += written > 999 ? 999 : written < -999 ? -999 : written;
        text = end;
    }
    long double scale = 1;
    for (long i = labs(exponent); i > 0; i--)
        scale *= 10;
    *value = direction * (exponent < 0 ? whole / scale : whole * scale);
    return text + strspn(text, " ");
}

static int compare_numbers(const char *a, const char *b)
{
    long double a_value = 0;
    long double b_value = 0;
    const char *a_unit = jslm_read_number(a, &a_value);
    const char *b_unit = jslm_read_number(b, &b_value);
    Ratio ratio;
    if (!a_unit || !b_unit || *a_unit == '.' || !jslm_unit_ratio(a_unit, b_unit, &ratio))
        return UNORDERED;
    double left = (double)(a_value * (long double)ratio.numerator);
    double right = (double)(b_value * (long double)ratio.denominator);
    return (left > right) - (left < right);
}

static bool satisfies(int order, jslm_comparison comparison)
{
    static const bool outcomes[][4] = {
        /* when less, equal, greater, unordered */
        [JSLM_EQUAL] = {false, true, false, false},   [JSLM_NOT_EQUAL] = {true, false, true, true},
        [JSLM_LESS] = {true, false, false, false},    [JSLM_LESS_EQUAL] = {true, true, false, false},
        [JSLM_GREATER] = {false, false, true, false}, [JSLM_GREATER_EQUAL] = {false, true, true, false},
    };
    return outcomes[comparison][order + 1];
}

const char *jslm_attribute_text(const jslm_cluster *cluster, uint32_t vertex, const char *key, char *spare)
{
    Range range = jslm_attributes_of(cluster, vertex);
    for (uint32_t i = range.first; i < range.end; i++)
        if (strcmp(string_at(&cluster->strings, cluster->attributes[i].key), key) == 0)
            return string_at(&cluster->strings, cluster->attributes[i].value);
    const Vertex *stored = &cluster->vertices[vertex];
    bool name = strcmp(key, "name") == 0;
    uint32_t given = name ? jslm_origin_of(cluster, vertex).name : 0;
    if (given)
        return string_at(&cluster->strings, given);
    if (!name && strcmp(key, "id") != 0)
        return NULL;
    (void)snprintf(spare, SPARE_TEXT_SIZE, "%s%u",
                   name ? type_name(cluster, shape_of(cluster, vertex)->type) : "", stored->id);
    return spare;
}

static bool passes(const PlanLayout *plan, const unsigned char *test, const char *has)
{
    const char *wanted = plan_string(plan, test, TEST_VALUE);
    int order =
        word_at(test, TEST_NUMERIC) ? compare_numbers(has, wanted) : jslm_compare_versions(has, wanted);
    return satisfies(order, word_at(test, TEST_COMPARISON));
}

/* Sets the bits of the positions that pass one test, counted from the word of the first. */
static void run_test(const jslm_binding *binding, const unsigned char *test, Range positions, uint64_t *bits)
{
    const jslm_cluster *cluster = binding->cluster;
    const PlanLayout *plan = &binding->layout;
    const char *name = plan_string(plan, test, TEST_KEY);
    /* Every vertex has these two, whether or not as attributes. */
    if (strcmp(name, "name") == 0 || strcmp(name, "id") == 0) {
        char spare[SPARE_TEXT_SIZE];
        for (uint32_t position = positions.first; position < positions.end; position++)
            if (passes(plan, test, jslm_attribute_text(cluster, cluster->vertex_at[position], name, spare)))
                set_bit(bits, position - positions.first / WORD_BITS * WORD_BITS);
        return;
    }
    uint32_t key = jslm_find_string(&cluster->strings, name);
    for (const Trait *trait = first_trait(cluster); trait < traits_end(cluster); trait++)
        if (trait->key == key && passes(plan, test, string_at(&cluster->strings, trait->value)))
            jslm_add_holders(cluster, trait, BY_POSITION, bits, positions);
}

bool jslm_bind_tests(jslm_binding *binding, uint32_t request)
{
    const unsigned char *record = plan_request(&binding->layout, request);
    Request *bound = &binding->requests[request];
    const Type *type = &binding->cluster->types[bound->type];
    uint32_t word_count = words_for(type->end - type->first / WORD_BITS * WORD_BITS);
    for (uint32_t i = 0; i < word_at(record, REQUEST_TESTS); i++) {
        uint64_t *bits = new_array(word_count, sizeof *bits);
        if (!bits)
            return false;
        run_test(binding, plan_test(&binding->layout, word_at(record, REQUEST_FIRST_TEST) + i),
                 (Range){type->first, type->end}, bits);
        for (uint32_t word = 0; i > 0 && word < word_count; word++)
            bits[word] &= bound->passes[word];
        free(bound->passes);
        bound->passes = bits;
        bound->tested = true;
    }
    return true;
}
