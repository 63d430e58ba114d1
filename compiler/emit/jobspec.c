/* A job's resources and tasks as an RFC 14 document, with the additions of v2. */
#include "compiler/emit/jobspec.h"

#include "compiler/base/json.h"
#include "compiler/emit/yaml.h"

static json_t *take_string(Text *text)
{
    json_t *string = json_string_nocheck(text_string(text));
    text_free(text);
    return string;
}

static json_t *list_count(const Integers *choices)
{
    /* RFC 14's schema refuses "4", which is both an idset and a range. */
    if (choices->count == 1)
        return json_integer(choices->items[0]);
    Text idset = {0};
    EACH (choice, *choices) {
        text_add(&idset, idset.length ? "," : "");
        text_add_integer(&idset, *choice);
    }
    return take_string(&idset);
}

static json_t *range_count(Count range)
{
    const char step_operator[] = {range.step_operator, '\0'};
    /* The schema allows a step only beside `max`, so an open range with one is an RFC 45 string. */
    if (!range.max && (range.step_operator != '+' || range.step != 1)) {
        Text string = {0};
        text_printf(&string, "%jd+:%jd:%s", (intmax_t)range.min, (intmax_t)range.step, step_operator);
        return take_string(&string);
    }
    json_t *object = json_object();
    json_put(object, "min", json_integer(range.min));
    if (range.max) {
        json_put(object, "max", json_integer(range.max));
        json_put_text(object, "operator", step_operator);
        json_put(object, "operand", json_integer(range.step));
    }
    return object;
}

static json_t *count_of(const Resource *resource)
{
    Count count = resource->count;
    if (count.kind == COUNT_LIST)
        return list_count(count.choices);
    if (count.kind == COUNT_RANGE)
        return range_count(count);
    return resource->edge && count.min <= 1 && !resource->unit ? NULL : json_integer(count.min);
}

static json_t *tests_of(const Resource *resource)
{
    json_t *tests = resource->tests.count ? json_array() : NULL;
    EACH (test, resource->tests)
        json_array_append_new(tests, json_pack("{s:s s:s s:O}", "key", test->key, "op", test->comparison,
                                               "value", test->value));
    return tests;
}

static json_t *resource_list(const Resources *resources);

static json_t *resource_entry(const Resource *resource)
{
    json_t *entry = json_object();
    json_put_text(entry, "edge", resource->edge);
    if (resource->type)
        json_put_text(entry, "type", resource->alternative ? "xor_slot" : resource->type->name);
    json_put(entry, "count", count_of(resource));
    json_put_text(entry, "unit", resource->unit);
    json_put_text(entry, "label", resource->label);
    json_put_text(entry, "id", resource->id);
    if (resource->sharing != SHARING_DEFAULT)
        json_put(entry, "exclusive", json_boolean(resource->sharing == SHARING_EXCLUSIVE));
    json_put_text(entry, "per", resource->per_node ? "node" : NULL);
    json_put(entry, "where", tests_of(resource));
    json_put(entry, "with", resource_list(&resource->children));
    return entry;
}

static json_t *resource_list(const Resources *resources)
{
    json_t *list = resources->count ? json_array() : NULL;
    EACH (resource, *resources)
        json_array_append_new(list, resource_entry(*resource));
    return list;
}

static json_t *task_count(TaskCount count)
{
    json_t *object = json_object();
    if (count.kind == TASKS_PER_RESOURCE) {
        json_t *per_resource = json_section(object, "per_resource");
        json_put_text(per_resource, "type", count.per_type);
        json_put(per_resource, "count", json_integer(count.number));
    } else {
        json_put(object, count.kind == TASKS_TOTAL ? "total" : "per_slot", json_integer(count.number));
    }
    return object;
}

static json_t *task_entry(const Task *task)
{
    json_t *command = json_array();
    EACH (word, task->command)
        json_array_append_new(command, json_string_nocheck(*word));
    json_t *entry = json_object();
    json_put(entry, "command", command);
    json_put_text(entry, "slot", task->slot->label);
    json_put(entry, "count", task_count(task->count));
    json_put_text(entry, "distribution", task->distribution.text);
    if (task->environment.count)
        json_put(json_section(entry, "attributes"), "environment", jobspec_environment(&task->environment));
    if (task->attributes)
        json_object_update(json_section(entry, "attributes"), task->attributes);
    return entry;
}

void jobspec_write(const Emitter *emitter, const Job *job, int version, json_t *shell_options, Text *out)
{
    json_t *tasks = json_array();
    EACH (task, job->tasks)
        json_array_append_new(tasks, task_entry(task));
    json_t *document = json_object();
    json_put(document, "version", json_integer(version));
    json_put(document, "resources", resource_list(&job->resources));
    json_put(document, "tasks", tasks);
    json_put(document, "attributes", jobspec_attributes(emitter, job, shell_options));

    DocumentSyntax syntax = emitter->options->syntax;
    if (syntax == SYNTAX_YAML) {
        text_add_yaml(out, document);
    } else {
        text_add_json(out, document, syntax == SYNTAX_JSON_INDENTED ? JSON_INDENTED : JSON_ONE_LINE);
        text_add_char(out, '\n');
    }
    json_decref(document);
}
