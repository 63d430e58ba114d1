/* A jobspec's tree of resources. */
#include "runtime/formats/jobspec/reader.h"
#include "runtime/formats/json/decimal.h"

/* ---- The tree ----------------------------------------------------------------------------------------- */

Node *node_add(Reader *reader, Node *parent, jslm_position position)
{
    if (++reader->node_count > JSLM_MAX_REQUESTS)
        cluster_fail(&reader->error, CLUSTER_TOO_LARGE, position, "the job is over the limit of %d requests",
                     JSLM_MAX_REQUESTS);
    Node *node = is_sound(reader) ? reader_allocate(reader, sizeof *node) : NULL;
    if (!node)
        return NULL;
    static const Node blank = {.request.count.min = 1};
    *node = blank;
    node->request.position = position;
    node->parent = parent;
    node->multiple = parent->multiple;
    node->depth = parent->depth + 1;
    *(parent->last ? &parent->last->next : &parent->first) = node;
    parent->last = node;
    parent->request.child_count++;
    return node;
}

Node *node_next(const Node *node)
{
    if (node->first)
        return node->first;
    while (node && !node->next)
        node = node->parent;
    return node ? node->next : NULL;
}

/* Describes the node, or with `groups` the choice that starts at it. Returns the next to describe. */
static const Node *describe(Reader *reader, const Node *node, jslm_request *request, bool groups)
{
    if (!groups || !node->alternative) {
        *request = node->request;
        request->children = node->first ? node_requests(reader, node, &request->child_count) : NULL;
        return node->next;
    }
    size_t count = 1;
    for (const Node *other = node->next; other && other->alternative > 1; other = other->next)
        count++;
    jslm_request *slots = reader_allocate(reader, count * sizeof *slots);
    *request = (jslm_request){
        .kind = JSLM_CHOICE, .children = slots, .child_count = count, .position = node->request.position};
    for (size_t i = 0; slots && node && i < count; i++)
        node = describe(reader, node, &slots[i], false);
    return slots ? node : NULL;
}

const jslm_request *node_requests(Reader *reader, const Node *node, size_t *count)
{
    jslm_request *requests = reader_allocate(reader, node->request.child_count * sizeof *requests);
    *count = 0;
    for (const Node *child = node->first; requests && child;)
        child = describe(reader, child, &requests[(*count)++], true);
    return requests;
}

/* ---- Counts ------------------------------------------------------------------------------------------- */

static void read_range(Reader *reader, const Value *object, jslm_count *count)
{
    const Value *members[RANGE_KEYS] = {0};
    if (!value_members(reader, object, jobspec_range_keys, members))
        return;
    *count = (jslm_count){.kind = JSLM_COUNT_RANGE, .op = '+', .operand = 1};
    count->min = value_positive(reader, value_require(reader, object, members[RANGE_MIN], "min"));
    count->max = value_positive(reader, members[RANGE_MAX]);
    const Value *step = members[RANGE_OPERATOR];
    if (!step && !members[RANGE_OPERAND])
        return;
    count->operand = value_positive(reader, value_require(reader, object, members[RANGE_OPERAND], "operand"));
    if (!value_expect(reader, value_require(reader, object, step, "operator"), TOKEN_STRING))
        return;
    if (step->length == 1 && jobspec_is_step_operator(*step->text))
        count->op = *step->text;
    else
        value_fail(reader, step, "must be \"+\", \"*\" or \"^\"");
}

static void expand_list(Reader *reader, const Value *value, const jslm_idset *set, jslm_count *count)
{
    uint64_t members = jslm_idset_count(set);
    reader->expanded += members;
    if (reader->expanded + reader->value_count > JSLF_MAX_JOBSPEC_VALUES)
        cluster_fail(&reader->error, CLUSTER_TOO_LARGE, value->position,
                     "with this list, the jobspec has more values than the limit of %u",
                     JSLF_MAX_JOBSPEC_VALUES);
    uint64_t *values = is_sound(reader) ? reader_allocate(reader, members * sizeof *values) : NULL;
    *count = (jslm_count){.kind = JSLM_COUNT_LIST, .min = set->ranges->first, .values = values};
    for (size_t i = 0; values && i < set->range_count; i++)
        for (uint64_t number = set->ranges[i].first; number <= set->ranges[i].last; number++)
            values[count->value_count++] = number;
}

static void read_spelt_count(Reader *reader, const Value *value, jslm_count *count)
{
    const char *text = value_string(reader, value);
    if (!text || jobspec_parse_range(text, count))
        return;
    jslm_idset set = {0};
    jslm_error cause;
    jslm_status status = jslm_idset_parse(text, &set, &cause);
    if (status != JSLM_OK && status != JSLM_INVALID)
        cluster_accepted(&reader->error, status, &cause, value->position);
    else if (status != JSLM_OK || !set.range_count)
        value_fail(reader, value,
                   "must be a range such as \"2-64:2:*\" or an ascending list such as \"4,9,16\"");
    else if (set.ranges->first == 0)
        value_fail(reader, value, "must be at least 1, not 0");
    else
        expand_list(reader, value, &set, count);
    jslm_idset_free(&set);
}

void node_read_count(Reader *reader, Node *node, const Value *count)
{
    jslm_count *read = &node->request.count;
    if (!(count->kind & (TOKEN_OBJECT | TOKEN_STRING)))
        read->min = value_positive(reader, count);
    else if (reader->is_version_1)
        value_fail(reader, count, "must be a whole number in version 1");
    else
        (count->kind == TOKEN_OBJECT ? read_range : read_spelt_count)(reader, count, read);
    const char *fault =
        read->kind == JSLM_COUNT_RANGE
            ? jobspec_range_fault((int64_t)read->min, (int64_t)read->max, read->op, (int64_t)read->operand)
            : NULL;
    if (fault)
        value_fail(reader, count, "is wrong: %s", fault);
    if (__builtin_mul_overflow(node->multiple, read->min, &node->multiple) || node->multiple > JSLM_MAX_COUNT)
        value_fail(reader, count, "overflows when the counts above it are multiplied in");
}

/* ---- Tests -------------------------------------------------------------------------------------------- */

static const char *integer_text(Reader *reader, int64_t number)
{
    char text[DECIMAL_SIZE];
    return reader_copy(reader, text, (size_t)snprintf(text, sizeof text, "%lld", (long long)number));
}

static void read_tested_value(Reader *reader, const Value *value, jslm_test *test)
{
    int64_t whole;
    char decimal[DECIMAL_SIZE];
    test->numeric = value->kind == TOKEN_NUMBER;
    if (value_integer(value, &whole)) {
        test->value = integer_text(reader, whole);
    } else if (test->numeric) {
        decimal_write_short(decimal, value_number(reader, value));
        test->value = reader_copy(reader, decimal, strlen(decimal));
    } else if (value->kind & (TOKEN_STRING | TOKEN_BOOLEAN)) {
        test->value = reader_copy(reader, value->text, value->length);
        test->numeric = test->value && jobspec_is_amount(test->value);
    } else {
        value_fail(reader, value, "must be a string, a number or a boolean");
    }
}

static jslm_test read_test(Reader *reader, const Value *object)
{
    jslm_test test = {0};
    const Value *members[WHERE_KEYS] = {0};
    if (!value_members(reader, object, jobspec_test_keys, members))
        return test;
    test.key = value_string(reader, value_require(reader, object, members[WHERE_KEY], "key"));
    const Value *comparison = value_require(reader, object, members[WHERE_OP], "op");
    while (jobspec_comparisons[test.comparison] &&
           !value_says(comparison, jobspec_comparisons[test.comparison]))
        test.comparison++;
    if (comparison && !jobspec_comparisons[test.comparison])
        value_fail(reader, comparison, "must be one of == != < <= > >=");
    if (value_require(reader, object, members[WHERE_VALUE], "value"))
        read_tested_value(reader, members[WHERE_VALUE], &test);
    return test;
}

/* Returns how many tests say it: at most two. */
static size_t read_id(Reader *reader, const Value *id, jslm_test *tests)
{
    const char *text = value_string(reader, id);
    jslm_id_range run;
    if (!text)
        return 0;
    switch (jobspec_id_kind(text, &run)) {
    case ID_NUMBER:
        tests[0] = (jslm_test){"id", JSLM_EQUAL, integer_text(reader, run.first), true};
        return 1;
    case ID_RUN:
        tests[0] = (jslm_test){"id", JSLM_GREATER_EQUAL, integer_text(reader, run.first), true};
        tests[1] = (jslm_test){"id", JSLM_LESS_EQUAL, integer_text(reader, run.last), true};
        return 2;
    case ID_NAME:
        tests[0] = (jslm_test){"name", JSLM_EQUAL, text, jobspec_is_amount(text)};
        return 1;
    case ID_OTHER:
        value_fail(reader, id, "must be one name or one run of numbers");
        break;
    case ID_NO_MEMORY:
        cluster_fail_memory(&reader->error);
    }
    return 0;
}

static void read_tests(Reader *reader, const Value *list, const Value *id, jslm_request *request)
{
    size_t written = list && value_expect(reader, list, TOKEN_ARRAY) ? list->length : 0;
    jslm_test *tests = reader_allocate(reader, (written + 2) * sizeof *tests);
    if (!tests)
        return;
    request->tests = tests;
    if (written)
        EACH_VALUE (test, list)
            tests[request->test_count++] = read_test(reader, test);
    request->test_count += read_id(reader, id, tests + written);
}

/* ---- Entries ------------------------------------------------------------------------------------------ */

static void read_kind(Reader *reader, const Value *entry, const Value *const *members, Node *node)
{
    jslm_request *request = &node->request;
    const Value *type = members[ENTRY_TYPE];
    bool is_edge = members[ENTRY_EDGE], is_slot = node->alternative || value_says(type, "slot");
    request->kind = is_edge ? JSLM_EDGE : is_slot ? JSLM_SLOT : JSLM_RESOURCE;
    if (is_edge) {
        request->subsystem = value_string(reader, members[ENTRY_EDGE]);
        request->target = value_string(reader, members[ENTRY_LABEL]);
        if (node->depth == 1)
            value_fail(reader, entry, "is an edge, which belongs in the `with` of the resource it leaves");
    }
    if (!request->target)
        request->type = is_slot ? "slot" : value_string(reader, value_require(reader, entry, type, "type"));
    else if (type)
        value_fail(reader, entry, "is an edge, which leads to a `label` or a `type` but not both");
    if (request->type && !*request->type)
        value_fail(reader, type, "must not be empty");
}

static void read_label(Reader *reader, const Value *label, Node *node)
{
    const char *text = node->request.label = value_string(reader, label);
    Name *name = text ? reader_find(reader, &reader->labels, text, label->length, true) : NULL;
    /* Fluxion lets alternatives share a label, so that one task serves whichever is chosen. */
    if (name && !name->node)
        name->node = node;
    else if (name && (!name->node->alternative || !node->alternative || name->node->parent != node->parent))
        value_fail(reader, label, "repeats the label \"%.64s\"", text);
}

static void read_per(Reader *reader, const Value *per, const Value *type, Node *node)
{
    node->request.per_node = true;
    if (!value_says(per, "node"))
        value_fail(reader, per, "must be \"node\"");
    else if (node->depth > 1 || node->request.kind != JSLM_RESOURCE || value_says(type, "node"))
        value_fail(reader, per, "belongs on an outermost resource that stands beside the slots");
}

static bool is_zero_gpus(const Value *const *members)
{
    int64_t count;
    return !members[ENTRY_WITH] && value_says(members[ENTRY_TYPE], "gpu") &&
           value_integer(members[ENTRY_COUNT], &count) && count == 0;
}

static void read_entry(Reader *reader, const Value *entry, const Value *const *members, Node *node)
{
    jslm_request *request = &node->request;
    read_kind(reader, entry, members, node);
    bool is_edge = request->kind == JSLM_EDGE, is_slot = request->kind == JSLM_SLOT;
    if (members[ENTRY_COUNT])
        node_read_count(reader, node, members[ENTRY_COUNT]);
    else if (!is_edge)
        value_require(reader, entry, NULL, "count");
    if (members[ENTRY_UNIT])
        request->unit = value_string(reader, members[ENTRY_UNIT]);
    if (value_expect(reader, members[ENTRY_EXCLUSIVE], TOKEN_BOOLEAN))
        request->sharing = *members[ENTRY_EXCLUSIVE]->text == 't' ? JSLM_EXCLUSIVE : JSLM_SHARED;
    if (members[ENTRY_WHERE] || members[ENTRY_ID])
        read_tests(reader, members[ENTRY_WHERE], members[ENTRY_ID], request);
    if (is_slot || (!is_edge && members[ENTRY_LABEL]))
        read_label(reader, value_require(reader, entry, members[ENTRY_LABEL], "label"), node);
    if (members[ENTRY_PER])
        read_per(reader, members[ENTRY_PER], members[ENTRY_TYPE], node);
    if (is_slot || members[ENTRY_WITH])
        node_read_children(reader, node, value_require(reader, entry, members[ENTRY_WITH], "with"));
}

static void add_entry(Reader *reader, const Value *entry, Node *parent, uint32_t alternative)
{
    const Value *members[ENTRY_KEYS] = {0};
    if (!value_members(reader, entry, jobspec_resource_keys, members))
        return;
    if (is_zero_gpus(members)) {
        reader->jobspec.has_warning = true;
        return;
    }
    Node *node = node_add(reader, parent, entry->position);
    if (!node)
        return;
    node->alternative = alternative;
    read_entry(reader, entry, members, node);
}

static bool is_alternative(const Value *entry)
{
    return value_says(value_member(entry, "type"), "xor_slot");
}

void node_read_children(Reader *reader, Node *parent, const Value *list)
{
    if (!value_expect_filled(reader, list))
        return;
    if (parent->depth >= JSLM_MAX_DEPTH)
        cluster_fail(&reader->error, CLUSTER_TOO_LARGE, list->position,
                     "resources nest deeper than the limit of %d", JSLM_MAX_DEPTH);
    /* All the `xor_slot`s of a list are one choice, which stands where the first does. */
    uint32_t alternatives = 0;
    EACH_VALUE (entry, list) {
        if (!is_alternative(entry))
            add_entry(reader, entry, parent, 0);
        else if (!alternatives)
            EACH_VALUE (other, list)
                if (is_alternative(other))
                    add_entry(reader, other, parent, ++alternatives);
    }
    if (parent->request.kind == JSLM_SLOT && !parent->first)
        value_fail(reader, list, "leaves the slot with nothing in it");
}

static bool is_label(Reader *reader, const char *text)
{
    return reader_find(reader, &reader->labels, text, strlen(text), false);
}

void nodes_settle_labels(Reader *reader)
{
    uint32_t number = 0;
    for (Node *node = reader->root.first; node; node = node_next(node)) {
        jslm_request *request = &node->request;
        if (request->target && !is_label(reader, request->target))
            cluster_fail(&reader->error, CLUSTER_INVALID, request->position,
                         "this edge leads to \"%.64s\", which labels no resource", request->target);
        while (request->kind == JSLM_SLOT && !request->label && is_sound(reader)) {
            char name[NUMBERED_NAME_SIZE];
            const char *label = jobspec_default_label(name, ++number);
            request->label = is_label(reader, label) ? NULL : reader_copy(reader, label, strlen(label));
        }
    }
}
