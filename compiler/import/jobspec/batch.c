/* A jobspec that starts a Flux instance, as `flux batch` and jobspec/batch.c write one, is a batch. */
#include <sys/stat.h>

#include "compiler/import/jobspec/parts.h"
#include "compiler/target/jobspec/batch.h"

static bool skip_word(Strings *command, const char *word)
{
    if (!command->count || !same_text(command->items[0], word))
        return false;
    *command = (Strings){command->items + 1, command->count - 1, command->count - 1};
    return true;
}

/* What the broker is given to run: empty if it is no broker, or has options that a batch cannot say. */
static Strings command_of_broker(Strings command, bool *has_config)
{
    if (!skip_word(&command, "flux") || !skip_word(&command, "broker"))
        return (Strings){0};
    *has_config = skip_word(&command, "-c" IN_JOB_FOLDER "conf.json");
    Strings guarded = command;
    if (skip_word(&guarded, "sh") && skip_word(&guarded, "-c") && skip_word(&guarded, "exec \"$0\" \"$@\"") &&
        broker_would_misread(&guarded))
        return guarded;
    return broker_would_misread(&command) ? (Strings){0} : command;
}

/* One task starts the brokers, or one in each of the alternatives. */
static bool tasks_suit_batch(const Job *job)
{
    const Task *first = job->tasks.items;
    EACH (task, job->tasks) {
        if (task->count.kind != TASKS_PER_SLOT || task->count.number != 1 || task->distribution.text ||
            !same_words(&task->command, &first->command))
            return false;
        const Resource *choice = alternative_around(task->slot);
        const Resource *before = task == first ? NULL : alternative_around(task[-1].slot);
        if (task != first && !(choice && before && choice->parent == before->parent &&
                               choice->alternative > before->alternative))
            return false;
    }
    return true;
}

static bool take_broker_options(JobReading *reading, const Field *options)
{
    Field per_resource = field_member(options, "per-resource");
    Field mpi = field_member(options, "mpi");
    Field timeout = field_member(options, "exit-timeout");
    if (!same_text(json_string_value(mpi.value), "none") ||
        !same_text(json_string_value(timeout.value), "none") ||
        !same_text(json_string_value(json_object_get(per_resource.value, "type")), "node") ||
        json_object_size(per_resource.value) != 1)
        return false;
    take_attribute(reading, &per_resource);
    take_attribute(reading, &mpi);
    take_attribute(reading, &timeout);
    return true;
}

/* RFC 37 lets a file of JSON stand as it is. */
static bool is_json_file(const Field *entry)
{
    return json_object_size(entry->value) == 2 && json_object_size(json_object_get(entry->value, "data")) &&
           json_integer_value(json_object_get(entry->value, "mode")) == (S_IFREG | 0600);
}

static void read_config(JobReading *reading, const Field *table, int depth)
{
    EACH_FIELD (member, table) {
        if (json_object_size(member.value))
            read_config(reading, &member, depth + 1);
        else
            keep_attribute(reading, &reading->job->config, &member, depth);
    }
}

/* The drivers of earlier releases list jobs as this one does. */
static bool is_earlier_driver(const EmbeddedFile *file)
{
    uint64_t checksum = 0;
    for (size_t i = 0; i < file->size; i++)
        checksum = checksum * 31 + (unsigned char)file->data[i];
    return checksum == 0xf3d5a4db294494c6U || checksum == 0xb9ec5ca242458645U;
}

/* Another version of the driver may mean something else by its list, so then both stay files. */
static bool is_own_driver(JobReading *reading, const Strings *command, const Field *entry)
{
    EmbeddedFile file;
    return command->count == 1 && same_text(command->items[0], IN_JOB_FOLDER "script") &&
           read_file(&reading->scratch, entry, &file) && file.executable &&
           ((file.size == strlen(jobspec_batch_driver) && same_text(file.data, jobspec_batch_driver)) ||
            is_earlier_driver(&file));
}

static void read_held_jobs(JobReading *reading, const Field *file)
{
    Field data = field_member(file, "data");
    Field list = field_member(&data, "jobs");
    JobspecReader inner = {.diagnostics = reading->diagnostics, .types = reading->reader->types};
    if (!expect_filled_list(&list))
        return;
    EACH_FIELD (entry, &list) {
        if (!expect_keys(&entry, (const char *const[]){"name", "jobspec", "sweep", "service", "ready", NULL}))
            continue;
        Field jobspec = field_member(&entry, "jobspec");
        add_job(&inner, &jobspec, reading->job, &entry);
    }
    reading->reader->types = inner.types;
    reading->job->jobs = import_finish(&inner)->jobs;
}

/* The jobspec names only the slot that starts the brokers, but a batch launches its tasks on all. */
static void add_other_tasks(JobReading *reading)
{
    Job *job = reading->job;
    const Task first = job->tasks.items[0];
    EACH_RESOURCE (slot, &job->resources)
        if (resource_is_slot(slot) && !resource_contains(first.slot, slot) && !alternative_around(slot) &&
            resources_find(&slot->children, COMPUTE_ROLES) &&
            !resources_find(&slot->children, ROLE_BIT(ROLE_SLOT)))
            PUSH(reading->arena, job->tasks,
                 (Task){.command = first.command, .slot = slot, .count = first.count, .span = first.span});
}

void lift_batch(JobReading *reading, const Field *files, const Field *options)
{
    Job *job = reading->job;
    Field config = field_member(files, "conf.json");
    Field script = field_member(files, "script");
    Field held = field_member(files, "jobs.json");
    bool has_config = false;
    Strings command = command_of_broker(job->tasks.items[0].command, &has_config);
    if (!command.count || !tasks_suit_batch(job) || (has_config && !is_json_file(&config)) ||
        !take_broker_options(reading, options))
        return;
    job->kind = JOB_BATCH;
    if (has_config) {
        Field table = field_member(&config, "data");
        if (keep_value(reading, &table) == table.value)
            read_config(reading, &table, 1);
        take_attribute(reading, &config);
    }
    if (is_json_file(&held) && is_own_driver(reading, &command, &script) &&
        keep_value(reading, &held) == held.value) {
        read_held_jobs(reading, &held);
        take_attribute(reading, &held);
        take_attribute(reading, &script);
        command = (Strings){0};
    }
    EACH (task, job->tasks)
        task->command = command;
    add_other_tasks(reading);
}
