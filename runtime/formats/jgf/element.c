/* What a JGF vertex or edge means. What a file leaves out gets the value that Fluxion gives it. */
#include "runtime/formats/jgf/element.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/formats/error.h"

void jgf_element_start(JgfElement *element, jslm_position position)
{
    element->position = position;
    for (int i = 0; i < JGF_TEXT_COUNT; i++)
        element->texts[i].length = 0;
    for (int i = 0; i < JGF_NUMBER_COUNT; i++)
        element->numbers[i] = JGF_ABSENT;
    element->down = element->in_containment = element->has_parent = false;
}

void jgf_element_free(JgfElement *element)
{
    for (int i = 0; i < JGF_TEXT_COUNT; i++)
        jslm_buffer_free(&element->texts[i]);
}

static const char *text_of(const JgfElement *element, JgfText which)
{
    return element->texts[which].length ? element->texts[which].data : NULL;
}

/* Steps through JGF_PAIRS; `*at` starts from 0. */
static bool next_pair(const JgfElement *element, size_t *at, jslm_attribute *pair)
{
    const jslm_buffer *pairs = &element->texts[JGF_PAIRS];
    if (*at == pairs->length)
        return false;
    pair->key = pairs->data + *at;
    pair->value = pair->key + strlen(pair->key) + 1;
    *at += strlen(pair->key) + strlen(pair->value) + 2;
    return true;
}

/* ---- Vertices ----------------------------------------------------------------------------------------- */

/* The number that is the whole text; -1 if there is none, or it is too large for an id. */
static int64_t id_in(const char *text)
{
    if (!*text || text[strspn(text, "0123456789")])
        return -1;
    long long value = strtoll(text, NULL, 10);
    return value <= INT32_MAX ? value : -1;
}

static const char *trailing_digits(const char *text)
{
    const char *start = text + strlen(text);
    while (start > text && start[-1] >= '0' && start[-1] <= '9')
        start--;
    return start;
}

/* A negative id leaves the choice to the builder. */
static int64_t vertex_id(const JgfElement *element)
{
    if (element->numbers[JGF_ID] != JGF_ABSENT)
        return element->numbers[JGF_ID];
    const char *name = text_of(element, JGF_NAME);
    if (name && strcmp(text_of(element, JGF_TYPE), "node") == 0 && id_in(trailing_digits(name)) >= 0)
        return id_in(trailing_digits(name));
    if (element->numbers[JGF_UNIQUE_ID] >= 0)
        return element->numbers[JGF_UNIQUE_ID];
    return id_in(text_of(element, JGF_KEY));
}

/* Without a name, a vertex is called its basename and id. The builder knows that for a basename of the type.
 */
static bool complete_name(JgfElement *element, int64_t id)
{
    const char *basename = text_of(element, JGF_BASENAME);
    if (text_of(element, JGF_NAME) || !basename || strcmp(basename, text_of(element, JGF_TYPE)) == 0)
        return true;
    char digits[24] = "";
    if (id >= 0)
        snprintf(digits, sizeof digits, "%" PRId64, id);
    jslm_buffer *name = &element->texts[JGF_NAME];
    return jslm_buffer_append(name, basename, strlen(basename)) == JSLM_OK &&
           jslm_buffer_append(name, digits, strlen(digits)) == JSLM_OK;
}

bool jgf_element_add_vertex(JgfElement *element, Graph *graph)
{
    const char *key = text_of(element, JGF_KEY);
    if (!key)
        return cluster_fail(graph->error, CLUSTER_INVALID, element->position, "a vertex has no \"id\"");
    if (!text_of(element, JGF_TYPE))
        return cluster_fail(graph->error, CLUSTER_INVALID, element->position,
                            "vertex \"%.64s\" has no \"type\" in its \"metadata\"", key);
    int64_t id = vertex_id(element), size = element->numbers[JGF_SIZE];
    if (!complete_name(element, id))
        return cluster_fail_memory(graph->error);
    jslm_vertex vertex = {
        .api = JSLM_API,
        .type = text_of(element, JGF_TYPE),
        .name = text_of(element, JGF_NAME),
        .id = id,
        .rank = element->numbers[JGF_RANK] < 0 ? -1 : element->numbers[JGF_RANK],
        .size = size == JGF_ABSENT ? 1 : (uint64_t)size,
        .unit = text_of(element, JGF_UNIT),
        .subsystem = element->in_containment ? NULL : text_of(element, JGF_SUBSYSTEM),
        .down = element->down,
    };
    if (!graph_add_vertex(graph, key, &vertex, element->has_parent, element->position))
        return false;
    jslm_attribute property;
    for (size_t at = 0; next_pair(element, &at, &property);)
        if (!graph_set_attribute(graph, property.key, property.value))
            return false;
    return true;
}

/* ---- Edges -------------------------------------------------------------------------------------------- */

/* Older files write each edge twice, and the copy from child to parent has one of these relations. */
static bool points_up(const char *relation)
{
    static const char *const upward[] = {"in", "drawn", "draws_from", "flows_up", "connected_up"};
    for (size_t i = 0; relation && i < sizeof upward / sizeof *upward; i++)
        if (strcmp(relation, upward[i]) == 0)
            return true;
    return false;
}

static bool add_edge_in(const JgfElement *element, Graph *graph, const char *subsystem, const char *relation)
{
    bool reversed = points_up(relation);
    GraphEdge edge = {
        .subsystem = subsystem && *subsystem ? subsystem : CONTAINMENT,
        .from = text_of(element, reversed ? JGF_TARGET : JGF_SOURCE),
        .to = text_of(element, reversed ? JGF_SOURCE : JGF_TARGET),
        .position = element->position,
    };
    return graph_add_edge(graph, &edge);
}

bool jgf_element_add_edge(const JgfElement *element, Graph *graph)
{
    if (!text_of(element, JGF_SOURCE) || !text_of(element, JGF_TARGET))
        return cluster_fail(graph->error, CLUSTER_INVALID, element->position, "an edge has no \"%s\"",
                            text_of(element, JGF_SOURCE) ? "target" : "source");
    if (!text_of(element, JGF_PAIRS))
        return add_edge_in(element, graph, text_of(element, JGF_SUBSYSTEM), text_of(element, JGF_RELATION));
    jslm_attribute relation;
    for (size_t at = 0; next_pair(element, &at, &relation);)
        if (!add_edge_in(element, graph, relation.key, relation.value))
            return false;
    return true;
}
