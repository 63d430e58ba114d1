/*
 * A job's resources and tasks as an RFC 14 document, with the additions of v2. They are written straight as
 * one line of JSON, which is what a large sweep needs; the other forms read that line back.
 */
#include "compiler/target/jobspec/jobspec.h"

#include <assert.h>

#include "compiler/base/json.h"

/* Starts a member or an item, unless it is the first. */
static void add_comma(Text *out)
{
    char last = out->data[out->length - 1];
    if (last != '{' && last != '[')
        text_add_char(out, ',');
}

/* `key` needs no escapes. */
static void add_key(Text *out, const char *key)
{
    add_comma(out);
    text_add_char(out, '"');
    text_add(out, key);
    text_add(out, "\":");
}

/* Adds nothing for NULL. */
static void put_text(Text *out, const char *key, const char *text)
{
    if (!text)
        return;
    add_key(out, key);
    text_add_json_string(out, text);
}

static void put_integer(Text *out, const char *key, int64_t number)
{
    add_key(out, key);
    text_add_integer(out, number);
}

static void put_value(Text *out, const char *key, const json_t *value)
{
    add_key(out, key);
    text_add_json(out, value, JSON_ONE_LINE);
}

static void open_member(Text *out, const char *key, char bracket)
{
    add_key(out, key);
    text_add_char(out, bracket);
}

static void open_item(Text *out)
{
    add_comma(out);
    text_add_char(out, '{');
}

static void put_list_count(Text *out, const Integers *choices)
{
    open_member(out, "count", '"');
    EACH (choice, *choices) {
        text_add(out, choice == choices->items ? "" : ",");
        text_add_integer(out, *choice);
    }
    text_add_char(out, '"');
}

static void put_range_count(Text *out, Count range)
{
    const char step_operator[] = {range.step_operator, '\0'};
    /* The schema allows a step only beside `max`, so an open range with one is an RFC 45 string. */
    if (!range.max && (range.step_operator != '+' || range.step != 1)) {
        add_key(out, "count");
        text_printf(out, "\"%jd+:%jd:%s\"", (intmax_t)range.min, (intmax_t)range.step, step_operator);
        return;
    }
    open_member(out, "count", '{');
    put_integer(out, "min", range.min);
    if (range.max) {
        put_integer(out, "max", range.max);
        put_text(out, "operator", step_operator);
        put_integer(out, "operand", range.step);
    }
    text_add_char(out, '}');
}

static void put_count(Text *out, const Resource *resource)
{
    Count count = resource->count;
    /* A list of one is a number: RFC 14's schema refuses "4", which is both an idset and a range. */
    if (count.kind == COUNT_LIST && count.choices->count > 1)
        put_list_count(out, count.choices);
    else if (count.kind == COUNT_RANGE)
        put_range_count(out, count);
    else if (count.kind == COUNT_LIST || !resource->edge || count.min > 1 || resource->unit)
        put_integer(out, "count", count.min);
}

static void put_tests(Text *out, const Resource *resource)
{
    open_member(out, "where", '[');
    EACH (test, resource->tests) {
        open_item(out);
        put_text(out, "key", test->key);
        put_text(out, "op", test->comparison);
        put_value(out, "value", test->value);
        text_add_char(out, '}');
    }
    text_add_char(out, ']');
}

static void put_resources(Text *out, const char *key, const Resources *resources);

static void add_resource(Text *out, const Resource *resource)
{
    open_item(out);
    put_text(out, "edge", resource->edge);
    if (resource->type)
        put_text(out, "type", resource->alternative ? "xor_slot" : resource->type->name);
    put_count(out, resource);
    put_text(out, "unit", resource->unit);
    put_text(out, "label", resource->label);
    put_text(out, "id", resource->id);
    if (resource->sharing != SHARING_DEFAULT)
        put_value(out, "exclusive", json_boolean(resource->sharing == SHARING_EXCLUSIVE));
    put_text(out, "per", resource->per_node ? "node" : NULL);
    if (resource->tests.count)
        put_tests(out, resource);
    if (resource->children.count)
        put_resources(out, "with", &resource->children);
    text_add_char(out, '}');
}

static void put_resources(Text *out, const char *key, const Resources *resources)
{
    open_member(out, key, '[');
    EACH (resource, *resources)
        add_resource(out, *resource);
    text_add_char(out, ']');
}

static void put_task_count(Text *out, TaskCount count)
{
    open_member(out, "count", '{');
    if (count.kind == TASKS_PER_RESOURCE) {
        open_member(out, "per_resource", '{');
        put_text(out, "type", count.per_type);
        put_integer(out, "count", count.number);
        text_add_char(out, '}');
    } else {
        put_integer(out, count.kind == TASKS_TOTAL ? "total" : "per_slot", count.number);
    }
    text_add_char(out, '}');
}

static void put_task_attributes(Text *out, const Task *task)
{
    json_t *attributes = json_object();
    json_put(attributes, "environment", jobspec_environment(&task->environment));
    if (task->attributes)
        json_object_update(attributes, task->attributes);
    put_value(out, "attributes", attributes);
    json_decref(attributes);
}

static void add_task(Text *out, const Task *task)
{
    open_item(out);
    open_member(out, "command", '[');
    EACH (word, task->command) {
        add_comma(out);
        text_add_json_string(out, *word);
    }
    text_add_char(out, ']');
    put_text(out, "slot", task->slot->label);
    put_task_count(out, task->count);
    put_text(out, "distribution", task->distribution.text);
    if (task->environment.count || task->attributes)
        put_task_attributes(out, task);
    text_add_char(out, '}');
}

/* All but the attributes and the closing brace. */
static void open_document(Text *out, const Job *job, int version)
{
    text_add_char(out, '{');
    put_integer(out, "version", version);
    put_resources(out, "resources", &job->resources);
    open_member(out, "tasks", '[');
    EACH (task, job->tasks)
        add_task(out, task);
    text_add_char(out, ']');
}

json_t *jobspec_document(const Emitter *emitter, Lowered lowered, int version)
{
    Text line = {0};
    open_document(&line, lowered.job, version);
    text_add_char(&line, '}');
    json_t *document = json_loadb(line.data, line.length, JSON_ALLOW_NUL, NULL);
    text_free(&line);
    assert(document);
    json_put(document, "attributes", jobspec_attributes(emitter, lowered.job, lowered.shell_options));
    return document;
}

void jobspec_emit(const Emitter *emitter, const JobspecForm *form, const Job *job, Text *out)
{
    Lowered lowered = form->lower(emitter, job);
    DocumentSyntax syntax = emitter->options->syntax;
    json_t *tree = syntax == SYNTAX_JSON_LINES
                       ? jobspec_attributes(emitter, lowered.job, lowered.shell_options)
                       : jobspec_document(emitter, lowered, form->version);
    if (syntax == SYNTAX_JSON_LINES) {
        open_document(out, lowered.job, form->version);
        put_value(out, "attributes", tree);
        text_add(out, "}\n");
    } else if (syntax == SYNTAX_YAML) {
        text_add_yaml(out, tree);
    } else {
        text_add_json(out, tree, JSON_INDENTED);
        text_add_char(out, '\n');
    }
    json_decref(tree);
}

void jobspec_check(const Emitter *emitter, const JobspecForm *form, const Job *job)
{
    Lowered lowered = form->lower(emitter, job);
    if (lowered.job->attributes.count)
        json_decref(jobspec_attributes(emitter, lowered.job, lowered.shell_options));
}
