/* Writes a container's script: container_launcher.sh, then the job as calls of it with quoted words. */
#include <inttypes.h>
#include <math.h>

#include "compiler/base/base64.h"
#include "compiler/emit/container_job.h"

extern const char container_launcher[];

/* Some systems allow a job only a few kilobytes, so comments and indentation stay behind. */
static void add_code(Text *text, const char *code)
{
    for (const char *line = code; *line;) {
        line += strspn(line, " ");
        size_t length = strcspn(line, "\n");
        if (*line != '#' && length)
            text_printf(text, "%.*s\n", (int)length, line);
        line += length + (line[length] == '\n');
    }
}

static void add_word(Text *text, const char *word)
{
    text_add_char(text, ' ');
    text_add_shell_word(text, word);
}

static void add_description(Text *text, const ContainerJob *shape)
{
    const Job *job = shape->job;
    text_printf(text, "jsl_describe() {\nJSL_NODES=%" PRId64 " JSL_TASKS=%" PRId64 "\n", shape->nodes,
                shape->tasks);
    if (shape->spreads.count && shape->spreads.items->first_node)
        text_printf(text, "jsl_leader=%" PRId64 "\n", shape->spreads.items->first_node);
    if (job->kind == JOB_BATCH)
        text_add(text, "jsl_batch=yes\n");
    if (job->duration.seconds > 0)
        text_printf(text, "jsl_limit=%.0f\n", ceil(job->duration.seconds));
    if (job->duration.seconds > 0 && job->signal.name)
        text_printf(text, "jsl_signal=%s jsl_signal_after=%.0f\n", job->signal.name,
                    fmax(floor(job->duration.seconds - job->signal.before.seconds), 0));
    text_add(text, "}\n");
}

static void add_file(Text *text, const EmbeddedFile *file)
{
    text_add(text, " &&\nprintf %s ");
    if (utf8_valid_prefix(file->data, file->size) == file->size) {
        Text contents = {0};
        text_add_bytes(&contents, file->data, file->size);
        text_add_shell_word(text, text_string(&contents));
        text_free(&contents);
    } else {
        text_add_base64(text, file->data, file->size);
        text_add(text, " | base64 -d");
    }
    text_add(text, " | jsl_file");
    add_word(text, file->name);
    text_add(text, file->executable ? " 755" : " 644");
}

/* As one word, with {{id}} and {{name}} filled in. */
static void add_path(Text *text, const Job *job, const char *path)
{
    Text literal = {0};
    while (*path) {
        if (starts_with(path, "{{id}}")) {
            text_add_shell_word(text, text_string(&literal));
            text_add(text, "\"$JSL_JOB_ID\"");
            text_free(&literal);
            literal = (Text){0};
            path += strlen("{{id}}");
        } else if (starts_with(path, "{{name}}")) {
            text_add(&literal, job->name.text ? job->name.text : job->id);
            path += strlen("{{name}}");
        } else {
            text_add_char(&literal, *path++);
        }
    }
    text_add_shell_word(text, text_string(&literal));
    text_free(&literal);
}

/* Several containers may share the file, so only a lone one empties it. */
static void add_output(Text *text, const ContainerJob *shape, int descriptor, const char *path)
{
    if (shape->nodes == 1) {
        text_add(text, " &&\n: >");
        add_path(text, shape->job, path);
    }
    text_printf(text, " &&\nexec %d>>", descriptor);
    add_path(text, shape->job, path);
}

static void add_streams(Text *text, const ContainerJob *shape)
{
    const Job *job = shape->job;
    if (job->input.text) {
        text_add(text, " &&\njsl_input=");
        add_path(text, job, job->input.text);
    }
    if (job->output.text)
        add_output(text, shape, 1, job->output.text);
    if (job->error.text)
        add_output(text, shape, 2, job->error.text);
    else if (job->output.text)
        text_add(text, " 2>&1");
}

static void add_preparation(Text *text, const ContainerJob *shape, ContainerScript options)
{
    const Job *job = shape->job;
    text_add(text, "jsl_prepare() {\n");
    add_code(text, options.prologue ? options.prologue : "");
    if (options.files_are_mounted) {
        text_add(text, "true");
    } else {
        text_add(text, "JSL_FILES=$jsl_work/files && mkdir \"$JSL_FILES\"");
        EACH (file, job->files)
            add_file(text, file);
    }
    if (job->cwd.text) {
        text_add(text, *job->cwd.text == '/' ? " &&\ncd " : " &&\ncd ./");
        text_add_shell_word(text, job->cwd.text);
    }
    if (!options.without_streams)
        add_streams(text, shape);
    text_add(text, "\n}\n");
}

static bool names_variable(const Environment *environment, const char *name)
{
    EACH (variable, *environment)
        if (same_text(variable->name, name))
            return true;
    return false;
}

static void add_variables(Text *text, const Environment *variables, const Environment *overridden, bool unset)
{
    EACH (variable, *variables) {
        if (!variable->value != unset || names_variable(overridden, variable->name))
            continue;
        text_add(text, unset ? " -u" : "");
        add_word(text, variable->name);
        if (variable->value) {
            text_add_char(text, '=');
            text_add_shell_word(text, variable->value);
        }
    }
}

/* As arguments of env. */
static void add_environment(Text *text, const Environment *outer, const Environment *inner)
{
    const Environment none = {0};
    add_variables(text, outer, inner, true);
    add_variables(text, inner, &none, true);
    text_add(text, " --");
    add_variables(text, outer, inner, false);
    add_variables(text, inner, &none, false);
}

static void add_command(Text *text, const Job *job, const Task *task)
{
    add_environment(text, &job->environment, &task->environment);
    if (task->script) {
        text_add(text, " \"$JSL_FILES\"/");
        text_add_shell_word(text, task->script);
    } else if (!task->command.count) {
        text_add(text, " true"); /* a batch whose jobs --lossy left out */
    } else if (strchr(*task->command.items, '=') || same_text(*task->command.items, "-")) {
        /* env would take the program for a variable or an option. */
        text_add(text, " /bin/sh -c 'exec \"$@\"' jsl");
    }
    for (uint32_t i = task->script ? 1 : 0; i < task->command.count; i++)
        add_word(text, task->command.items[i]);
}

static void add_tasks(Text *text, const ContainerJob *shape)
{
    const Job *job = shape->job;
    text_add(text, "jsl_each_kind() {\n");
    EACH (spread, shape->spreads) {
        const int64_t numbers[] = {spread->first_rank, spread->count,  spread->first_node,
                                   spread->nodes,      spread->cyclic, spread->cores,
                                   spread->first_gpu,  spread->gpus,   spread->gpu_sharers};
        text_add(text, "jsl_kind");
        for (size_t i = 0; i < LENGTH_OF(numbers); i++)
            text_printf(text, " %" PRId64, numbers[i]);
        if (job->kind == JOB_BATCH) {
            add_environment(text, &(Environment){0}, &spread->task->environment);
            text_add(text, " \"$@\"");
        } else {
            add_command(text, job, spread->task);
        }
        text_add_char(text, '\n');
    }
    text_add(text, "}\n");
    if (job->kind != JOB_BATCH || !shape->spreads.count)
        return;
    const TaskSpread *first = shape->spreads.items;
    text_printf(text, "jsl_script() {\njsl_kind 0 1 0 1 0 %" PRId64 " 0 0 1", first->cores);
    add_command(text, job, first->task);
    text_add(text, "\n}\n");
}

void text_add_container_script(Text *text, const ContainerJob *shape, ContainerScript options)
{
    text_add(text, "#!/bin/sh\n");
    add_code(text, container_launcher);
    add_description(text, shape);
    add_preparation(text, shape, options);
    add_tasks(text, shape);
    add_code(text, options.ending ? options.ending : "jsl_main \"$@\"");
}
