#include "compiler/target/jobspec/batch.h"

#include <string.h>
#include <sys/stat.h>

#include "compiler/base/json.h"
#include "compiler/target/driver/rules.h"

#define CONFIG_FILE "conf.json"
#define DRIVER_FILE "script"
#define JOBS_FILE "jobs.json"
#define IN_JOB_FOLDER "{{tmpdir}}/"

enum { JOBS_FILE_VERSION = 1, MOST_LISTED_WAITS = 1000 };

bool claim_file_name(const Emitter *emitter, const Job *job, const char *name, const char *use)
{
    EACH (file, job->files) {
        if (!same_text(file->name, name))
            continue;
        Diagnostic *error =
            report_refusal(emitter, E_TARGET_LIMIT, file->span, "this %s needs the file name `%s` for %s",
                           job->kind == JOB_BATCH ? "batch" : "job", name, use);
        add_advice(error, "give this file another name");
        return false;
    }
    return true;
}

/* Takes over `data`. RFC 37 lets JSON stand as it is; as text, its escapes would double with each batch. */
static void embed_json(const Emitter *emitter, Job *draft, const char *name, json_t *data)
{
    Arena *arena = emitter->scratch;
    json_t *entry = json_pack("{s:i s:o}", "mode", S_IFREG | 0600, "data", data);
    Attribute file = {.value = json_owned_by(arena, entry), .span = draft->span};
    PUSH(arena, file.path, "system");
    PUSH(arena, file.path, "files");
    PUSH(arena, file.path, name);
    PUSH(arena, draft->attributes, file);
}

static json_t *config_of(const Job *batch)
{
    json_t *config = json_object();
    EACH (setting, batch->config) {
        json_t *table = config;
        uint32_t last = setting->path.count - 1;
        for (uint32_t i = 0; i < last; i++)
            table = json_section(table, setting->path.items[i]);
        json_put(table, setting->path.items[last], json_incref(setting->value));
    }
    return config;
}

/* A batch lists each job that is waited for, as any jobspec does, for as long as that stays small. */
static bool lists_each_wait(const Job *batch)
{
    uint64_t listed = 0;
    EACH (job, batch->jobs)
        EACH (dependency, (*job)->dependencies)
            listed += dependency->jobs.count;
    return batch->kind == JOB_BATCH && listed <= MOST_LISTED_WAITS;
}

/* The driver knows each job's sweep, so a wait for all of one stays a single entry. */
static void name_sweeps(Arena *arena, Job *held)
{
    held->dependencies.capacity = held->dependencies.count;
    if (held->dependencies.count)
        held->dependencies.items =
            arena_copy(arena, held->dependencies.items, held->dependencies.count * sizeof(Dependency));
    EACH (dependency, held->dependencies) {
        if (dependency->jobs.count < 2)
            continue;
        dependency->jobs.count = 1;
        dependency->keys = json_owned_by(arena, json_pack("{s:b}", "sweep", true));
    }
}

/* What the driver needs to know of a job; batch_driver.py describes the keys. */
static json_t *driver_entry(const Emitter *emitter, const Job *batch, const Job *job, const JobspecForm *form,
                            bool lists_each)
{
    /* The nested instance is already in the batch's queue, and has none of that name itself. */
    Job held = *job;
    if (same_text(held.queue.text, batch->queue.text))
        held.queue = (TextSetting){0};
    held.writes_id = false;
    if (!lists_each)
        name_sweeps(emitter->scratch, &held);
    Lowered lowered = form->lower(emitter, &held);
    json_t *entry = json_object();
    json_put_text(entry, "name", job->id);
    json_put_text(entry, "sweep", job->sweep ? job->sweep->name : NULL);
    json_put(entry, "service", span_source(job->service) ? json_true() : NULL);
    json_put_text(entry, "ready", lowered.job->ready.text);
    json_put(entry, "jobspec", jobspec_document(emitter, lowered, form->version));
    return entry;
}

static bool v1_can_say(const Job *job)
{
    Arena scratch = {0};
    Diagnostics trial = {.arena = &scratch};
    jobspec_check(&(Emitter){"v1", &(TargetOptions){0}, &trial, &scratch}, &v1_form, job);
    arena_free(&scratch);
    return !trial.errors;
}

/* While checking, only reports, and the list stays empty. */
static json_t *held_jobs(const Emitter *emitter, const Job *batch, const JobspecForm *own, bool prefers_v1)
{
    json_t *entries = json_array();
    bool lists_each = lists_each_wait(batch);
    EACH (job, batch->jobs) {
        if ((*job)->damaged)
            continue;
        Arena scratch = {0};
        const Emitter nested = {emitter->name, emitter->options, emitter->diagnostics, &scratch};
        const JobspecForm *form = prefers_v1 && v1_can_say(*job) ? &v1_form : own;
        if (emitter->diagnostics)
            jobspec_check(&nested, form, *job);
        else
            json_array_append_new(entries, driver_entry(&nested, batch, *job, form, lists_each));
        arena_free(&scratch);
    }
    return json_pack("{s:i s:o s:o}", "version", JOBS_FILE_VERSION, "rules", json_rules(), "jobs", entries);
}

json_t *driver_jobs(const Emitter *emitter, Jobs jobs, const JobspecForm *form)
{
    return held_jobs(emitter, &(Job){.jobs = jobs}, form, false);
}

static void embed_driver(const Emitter *emitter, Job *draft, const JobspecForm *own, bool prefers_v1)
{
    json_t *jobs = json_owned_by(emitter->scratch, held_jobs(emitter, draft, own, prefers_v1));
    if (claim_file_name(emitter, draft, JOBS_FILE, "the jobs it holds"))
        embed_json(emitter, draft, JOBS_FILE, json_incref(jobs));
    claim_file_name(emitter, draft, DRIVER_FILE, "the script that submits its jobs");
    PUSH(emitter->scratch, draft->files,
         (EmbeddedFile){DRIVER_FILE, jobspec_batch_driver, strlen(jobspec_batch_driver), true, draft->span});
}

bool broker_would_misread(const Strings *command)
{
    return command->count &&
           (command->items[0][0] == '-' || (command->count == 1 && strchr(command->items[0], ' ')));
}

static Strings broker_command(Arena *arena, const Job *batch, const Strings *own)
{
    Strings command = {0};
    PUSH(arena, command, "flux");
    PUSH(arena, command, "broker");
    if (batch->config.count)
        PUSH(arena, command, "-c" IN_JOB_FOLDER CONFIG_FILE);
    if (batch->jobs.count)
        PUSH(arena, command, IN_JOB_FOLDER DRIVER_FILE);
    if (broker_would_misread(own)) {
        PUSH(arena, command, "sh");
        PUSH(arena, command, "-c");
        PUSH(arena, command, "exec \"$0\" \"$@\"");
    }
    EACH (word, *own)
        PUSH(arena, command, *word);
    return command;
}

const Resource *alternative_around(const Resource *resource)
{
    while (resource && !resource->alternative)
        resource = resource->parent;
    return resource;
}

/* One task starts all the brokers. If its slot may not be granted, each alternative to it has one too. */
static void keep_broker_tasks(Job *draft)
{
    uint32_t kept = 1;
    const Resource *last = alternative_around(draft->tasks.items[0].slot);
    EACH (task, draft->tasks) {
        const Resource *next = alternative_around(task->slot);
        if (last && next && next->parent == last->parent && next->alternative > last->alternative &&
            next->position - next->alternative == last->position - last->alternative) {
            draft->tasks.items[kept++] = *task;
            last = next;
        }
    }
    draft->tasks.count = kept;
}

void lower_batch(const Emitter *emitter, Job *draft, json_t *shell_options, const JobspecForm *form,
                 bool prefers_v1)
{
    if (draft->kind != JOB_BATCH || !draft->tasks.count)
        return;
    if (draft->config.count && claim_file_name(emitter, draft, CONFIG_FILE, "its `config`"))
        embed_json(emitter, draft, CONFIG_FILE, config_of(draft));
    if (draft->jobs.count)
        embed_driver(emitter, draft, form, prefers_v1);
    keep_broker_tasks(draft);
    EACH (task, draft->tasks) {
        task->command = broker_command(emitter->scratch, draft, &task->command);
        task->count = (TaskCount){.kind = TASKS_PER_SLOT, .number = 1};
        task->distribution = (TextSetting){0};
    }
    json_put(shell_options, "per-resource", json_pack("{s:s}", "type", "node"));
    json_put_text(shell_options, "mpi", "none");
    json_put_text(shell_options, "exit-timeout", "none");
}
