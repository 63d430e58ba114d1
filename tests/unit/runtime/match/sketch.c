/* Reads the one-line clusters and jobs of sketch.h. */
#include "tests/unit/runtime/match/sketch.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SIBLINGS = 8, MAX_LISTS = 16, MAX_WORDS = 64, WORD_SIZE = 24 };

typedef struct {
    const char *text, *next;
    jslm_request lists[MAX_LISTS][MAX_SIBLINGS];
    jslm_test tests[MAX_WORDS];
    char words[MAX_WORDS][WORD_SIZE];
    size_t list_count, word_count;
} Parser;

static bool accept(Parser *parser, const char *token)
{
    parser->next += strspn(parser->next, " ");
    bool found = strncmp(parser->next, token, strlen(token)) == 0;
    parser->next += found ? strlen(token) : 0;
    return found;
}

static const char *read_word(Parser *parser, const char *stops)
{
    size_t length = strcspn(parser->next, stops);
    cr_assert(length < WORD_SIZE && parser->word_count + 1 < MAX_WORDS);
    parser->next += length;
    return memcpy(parser->words[parser->word_count++], parser->next - length, length);
}

static uint64_t read_number(Parser *parser)
{
    char *end = NULL;
    uint64_t number = strtoull(parser->next, &end, 10);
    parser->next = end;
    return number;
}

static void read_test(Parser *parser, jslm_request *request)
{
    jslm_test *test = &parser->tests[parser->word_count];
    test->key = read_word(parser, "=> ;");
    test->comparison = accept(parser, ">") ? JSLM_GREATER : JSLM_EQUAL;
    test->value = test->comparison == JSLM_GREATER || accept(parser, "=") ? read_word(parser, " ;") : "";
    request->tests = test;
    request->test_count = 1;
}

static void read_head(Parser *parser, jslm_request *request)
{
    accept(parser, "");
    request->position = (jslm_position){1, (uint32_t)(parser->next - parser->text) + 1};
    if (accept(parser, "via ")) {
        request->subsystem = read_word(parser, " ");
        request->target = accept(parser, "#") ? read_word(parser, " ;") : NULL;
    }
    request->type = read_word(parser, " ;");
    request->kind = request->subsystem               ? JSLM_EDGE
                    : !strcmp(request->type, "slot") ? JSLM_SLOT
                    : !strcmp(request->type, "or")   ? JSLM_CHOICE
                                                     : JSLM_RESOURCE;
    const char *before = parser->next;
    request->count.min = read_number(parser);
    request->count.min += parser->next == before;
    request->unit = read_word(parser, " ;.!~/#");
    if (accept(parser, "..")) {
        request->count.kind = JSLM_COUNT_RANGE;
        request->count.max = read_number(parser);
        request->count.op = accept(parser, "*") ? '*' : '+';
        request->count.operand = read_number(parser);
    }
    request->sharing = accept(parser, "!")   ? JSLM_EXCLUSIVE
                       : accept(parser, "~") ? JSLM_SHARED
                                             : JSLM_SHARING_DEFAULT;
    request->label = accept(parser, "#") ? read_word(parser, " ;") : NULL;
    request->per_node = accept(parser, "/node");
    if (accept(parser, "@"))
        read_test(parser, request);
}

static const jslm_request *read_list(Parser *parser, size_t *count)
{
    cr_assert(parser->list_count < MAX_LISTS);
    jslm_request *list = parser->lists[parser->list_count++];
    do {
        cr_assert(*count < MAX_SIBLINGS);
        jslm_request *request = &list[(*count)++];
        read_head(parser, request);
        if (accept(parser, "{")) {
            request->children = read_list(parser, &request->child_count);
            cr_assert(accept(parser, "}"), "at %s", parser->next);
        }
    } while (accept(parser, ";"));
    return list;
}

/* The latest of each that was added around a vertex. */
typedef struct {
    uint32_t parent, panel, pdu, rabbit;
} Suppliers;

static jslm_status link_vertex(jslm_builder *builder, const char *type, uint32_t number, Suppliers *around)
{
    struct {
        const char *type, *subsystem;
        uint32_t from;
    } edges[] = {{type, strcmp(type, "power") ? NULL : "power", around->parent},
                 {"pdu", "power", around->panel},
                 {"node", "power", around->pdu},
                 {"node", "storage", around->rabbit}};
    jslm_status status = JSLM_OK;
    for (size_t i = 0; i < sizeof edges / sizeof *edges; i++)
        if (!strcmp(type, edges[i].type) && edges[i].from != JSLM_NONE)
            status |= jslm_builder_add_edge(builder, edges[i].subsystem, edges[i].from, number, NULL);
    around->panel = strcmp(type, "panel") ? around->panel : number;
    around->pdu = strcmp(type, "pdu") ? around->pdu : number;
    around->rabbit = strcmp(type, "rabbit") ? around->rabbit : number;
    return status;
}

static void add_vertices(jslm_builder *builder, const jslm_request *list, size_t count, Suppliers around)
{
    for (size_t at = 0; at < count; at++) {
        const jslm_request *item = &list[at];
        jslm_vertex vertex = {.type = item->type, .id = -1, .rank = -1, .unit = item->unit};
        vertex.subsystem = strcmp(item->type, "power") && strcmp(item->type, "panel") ? NULL : "power";
        vertex.size = *item->unit ? item->count.min : 1;
        for (uint64_t i = 0; i < item->count.min / vertex.size; i++) {
            uint32_t number = 0;
            jslm_status status = jslm_builder_add_vertex(builder, &vertex, &number, NULL);
            status |= link_vertex(builder, item->type, number, &around);
            if (item->tests)
                status |=
                    jslm_builder_set_attribute(builder, number, item->tests->key, item->tests->value, NULL);
            if (status != JSLM_OK)
                cr_assert_fail("cannot add a %s", item->type);
            add_vertices(builder, item->children, item->child_count,
                         (Suppliers){number, around.panel, around.pdu, around.rabbit});
        }
    }
}

Sketch sketch_cluster(const char *text)
{
    Parser parser = {.text = text, .next = text};
    size_t count = 0;
    const jslm_request *list = read_list(&parser, &count);
    jslm_builder *builder = jslm_builder_new();
    Sketch sketch = {0};
    add_vertices(builder, list, count, (Suppliers){JSLM_NONE, JSLM_NONE, JSLM_NONE, JSLM_NONE});
    cr_assert_eq(jslm_builder_finish(builder, &sketch.cluster, NULL), JSLM_OK);
    jslm_builder_free(builder);
    sketch.state = jslm_state_new(sketch.cluster);
    sketch.workspace = jslm_workspace_new(sketch.cluster);
    return sketch;
}

void sketch_free(Sketch *sketch)
{
    jslm_buffer_free(&sketch->rv1);
    jslm_workspace_free(sketch->workspace);
    jslm_state_free(sketch->state);
    jslm_cluster_free(sketch->cluster);
}

jslm_status sketch_plan(const char *text, const jslm_constraint *constraint, jslm_buffer *out,
                        jslm_error *error)
{
    Parser parser = {.text = text, .next = text};
    jslm_job job = {.name = text, .constraint = constraint};
    job.requests = read_list(&parser, &job.request_count);
    cr_assert_str_empty(parser.next);
    return jslm_plan_encode(&job, out, error);
}

const char *sketch_match(Sketch *sketch, const char *text)
{
    jslm_buffer bytes = {0};
    jslm_plan plan;
    jslm_binding *binding = NULL;
    jslm_result *result = &sketch->result;
    cr_assert_eq(sketch_plan(text, sketch->constraint, &bytes, NULL), JSLM_OK);
    cr_assert_eq(jslm_plan_open(bytes.data, bytes.length, &plan, NULL), JSLM_OK);
    cr_assert_eq(jslm_bind_with(sketch->cluster, &plan, &sketch->bind_options, &binding, NULL), JSLM_OK);
    jslm_buffer_free(&bytes);
    cr_assert_eq(jslm_match(sketch->state, binding, sketch->workspace, &sketch->options, result, NULL),
                 JSLM_OK);
    sketch->rv1.length = 0;
    jslm_status status =
        result->allocation
            ? jslm_write_rv1(result->allocation, sketch->workspace, NULL, &sketch->rv1)
            : jslm_explain(sketch->state, binding, sketch->workspace, result->verdict, &sketch->reason, NULL);
    cr_assert_eq(status, JSLM_OK);
    jslm_binding_free(binding);
    return jslm_verdict_name(result->verdict);
}

jslm_binding *sketch_bind(const Sketch *sketch, const char *job)
{
    jslm_buffer bytes = {0};
    jslm_plan plan;
    jslm_binding *binding = NULL;
    cr_assert(sketch_plan(job, NULL, &bytes, NULL) == JSLM_OK &&
              jslm_plan_open(bytes.data, bytes.length, &plan, NULL) == JSLM_OK &&
              jslm_bind(sketch->cluster, &plan, &binding, NULL) == JSLM_OK);
    jslm_buffer_free(&bytes);
    return binding;
}
