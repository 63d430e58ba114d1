/* The options of Flux's job shell, and jsl's own attributes, that are settings in the language. */
#include "compiler/eval/settings/retry.h"
#include "compiler/import/jobspec/parts.h"
#include "compiler/ir/signal.h"

static void lift_stream(JobReading *reading, const Field *options, const char *direction, const char *name,
                        TextSetting *setting)
{
    Field streams = field_member(options, direction);
    Field stream = field_member(&streams, name);
    Field type = field_member(&stream, "type");
    Field path = field_member(&stream, "path");
    if (!same_text(json_string_value(type.value), "file") || !json_string_length(path.value))
        return;
    *setting = (TextSetting){expect_text(&path), field_span(&stream)};
    take_attribute(reading, &type);
    take_attribute(reading, &path);
}

static void lift_signal(JobReading *reading, const Field *object)
{
    json_int_t number = json_integer_value(json_object_get(object->value, "signum"));
    double before = json_number_value(json_object_get(object->value, "timeleft"));
    if (json_object_size(object->value) != 2 || before <= 0)
        return;
    for (size_t i = 0; signal_at(i); i++) {
        if (signal_at(i)->number != number)
            continue;
        reading->job->signal = *signal_at(i);
        reading->job->signal.before = (TimeSetting){before, field_span(object)};
        take_attribute(reading, object);
    }
}

/* `flux submit --tasks-per-node`, which overrides the task's count. */
static void lift_tasks_per_node(JobReading *reading, const Field *object, Task *task)
{
    json_int_t each = json_integer_value(json_object_get(object->value, "count"));
    const Resource *node = resource_above(task->slot, ROLE_BIT(ROLE_NODE));
    if (!node || each < 1 || json_object_size(object->value) != 2 ||
        !same_text(json_string_value(json_object_get(object->value, "type")), "node") ||
        task->count.kind != TASKS_PER_SLOT || task->count.number != 1)
        return;
    Multiple nodes = resource_multiple(node, NULL), slots = resource_multiple(task->slot, node);
    TaskCount count = {TASKS_PER_SLOT, each, "node", each, field_span(object)};
    /* With a task for each slot, v1 would not write the option again. */
    if (!nodes.exact || !slots.exact || slots.least == each)
        return;
    if (slots.least > 1) {
        count.kind = TASKS_TOTAL;
        if (__builtin_mul_overflow(each, nodes.least, &count.number))
            return;
    }
    task->count = count;
    take_attribute(reading, object);
}

/* `flux submit --taskmap=SCHEME[:VALUE]` */
static void lift_task_map(JobReading *reading, const Field *object, Task *task)
{
    const char *scheme = json_string_value(json_object_get(object->value, "scheme"));
    const char *value = json_string_value(json_object_get(object->value, "value"));
    bool is_known = same_text(scheme, "block") || same_text(scheme, "cyclic") ||
                    same_text(scheme, "manual") || same_text(scheme, "hostfile");
    if (!is_known || !value || json_object_size(object->value) != 2 || task->distribution.text)
        return;
    task->distribution = (TextSetting){
        arena_printf(reading->arena, "%s%s%s", scheme, *value ? ":" : "", value), field_span(object)};
    take_attribute(reading, object);
}

void lift_shell_options(JobReading *reading, const Field *options)
{
    Job *job = reading->job;
    Field signal = field_member(options, "signal");
    Field per_resource = field_member(options, "per-resource");
    Field task_map = field_member(options, "taskmap");
    lift_stream(reading, options, "input", "stdin", &job->input);
    lift_stream(reading, options, "output", "stdout", &job->output);
    lift_stream(reading, options, "output", "stderr", &job->error);
    lift_signal(reading, &signal);
    /* Only v1 says these two as options; later versions have them in the task. */
    if (reading->version == 1 && job->kind == JOB_PLAIN && job->tasks.count == 1) {
        lift_tasks_per_node(reading, &per_resource, job->tasks.items);
        lift_task_map(reading, &task_map, job->tasks.items);
    }
}

/* A limit belongs to a sweep, which only the names of its jobs tell. */
static void lift_limit(JobReading *reading, const Field *field)
{
    Job *job = reading->job;
    json_int_t limit = json_integer_value(field->value);
    const char *name = limit > 0 ? sweep_name_of(reading->arena, job) : NULL;
    if (!name)
        return;
    const Sweep *sweep = map_get(&reading->reader->sweeps, name);
    if (sweep && sweep->jobs.items[0] != job && sweep->jobs.items[0]->limit.jobs != limit)
        return;
    if (job->sweep || join_sweep(reading->reader, job, name)) {
        job->limit = (Limit){limit, field_span(field)};
        take_attribute(reading, field);
    }
}

static void lift_retry(JobReading *reading, const Field *own)
{
    Field field = field_member(own, "retry");
    json_int_t times = json_integer_value(field.value);
    if (times < 1 || times > MAX_RETRIES)
        return;
    reading->job->retry = (Retry){times, field_span(&field)};
    take_attribute(reading, &field);
}

static void lift_text(JobReading *reading, const Field *own, const char *key, TextSetting *setting)
{
    Field field = field_member(own, key);
    if (!json_string_length(field.value))
        return;
    *setting = read_text(&field);
    take_attribute(reading, &field);
}

/* Anything but a list of texts, of which the first is not empty, stays an attribute. */
static bool take_texts(JobReading *reading, const Field *list)
{
    if (!json_string_length(json_array_get(list->value, 0)))
        return false;
    EACH_FIELD (member, list)
        if (!json_is_string(member.value))
            return false;
    take_attribute(reading, list);
    return true;
}

static void lift_software(JobReading *reading, const Field *own)
{
    Job *job = reading->job;
    Field command = field_member(own, "container-command"), setups = field_member(own, "setup");
    lift_text(reading, own, "container", &job->container);
    if (take_texts(reading, &command)) {
        job->container_command.span = field_span(&command);
        EACH_FIELD (word, &command)
            PUSH(reading->arena, job->container_command.words,
                 arena_strdup(reading->arena, json_string_value(word.value)));
    }
    if (take_texts(reading, &setups))
        EACH_FIELD (setup, &setups)
            if (json_string_length(setup.value))
                PUSH(reading->arena, job->setups, (Setup){expect_text(&setup), .span = field_span(&setup)});
}

void lift_own_settings(JobReading *reading, const Field *own)
{
    Field inherits = field_member(own, "inherit-env");
    Field limit = field_member(own, "limit");
    Field id = field_member(own, "id");
    if (reading->job->writes_id && expect_text(&id))
        take_attribute(reading, &id);
    lift_software(reading, own);
    lift_text(reading, own, "pmi", &reading->job->pmi);
    if (json_is_false(inherits.value)) {
        reading->job->clean_environment = field_span(&inherits);
        take_attribute(reading, &inherits);
    }
    lift_limit(reading, &limit);
    lift_retry(reading, own);
}
