/*
 * Writes an sbatch script: directives, then each job as a function that only sets variables, then the fixed
 * code of slurm_job.sh. No line begins inside a user's text, so none of it can be taken for a directive.
 */
#include <math.h>

#include "compiler/emit/slurm.h"

extern const char slurm_job[], slurm_supervisor[];

typedef struct {
    const Emitter *emitter;
    Text *out;
    Map contents; /* of files, as written here, to the functions that print them */
    uint32_t job_count;
} Script;

/* For $'...' and for printf's %b, which both read \xHH. */
static void add_escaped(Text *text, const char *bytes, size_t length, const char *quote)
{
    bool is_text = utf8_valid_prefix(bytes, length) == length;
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        if (byte == '\n' || byte == '\\')
            text_add(text, byte == '\n' ? "\\n" : "\\\\");
        else if (byte == '\'')
            text_add(text, quote);
        else if (byte < ' ' || byte == 0x7f || (byte > 0x7f && !is_text))
            text_printf(text, "\\x%02x", byte);
        else
            text_add_char(text, bytes[i]);
    }
}

static void add_quoted(Text *text, const char *word)
{
    const char *control = word;
    while ((unsigned char)*control >= ' ')
        control++;
    if (!*control) {
        text_add_shell_word(text, word);
        return;
    }
    text_add(text, "$'");
    add_escaped(text, word, strlen(word), "\\'");
    text_add_char(text, '\'');
}

void slurm_add_word(Text *text, const char *word)
{
    text_add_char(text, ' ');
    add_quoted(text, word);
}

static void set_text(Text *out, const char *variable, const char *value)
{
    if (!value)
        return;
    text_printf(out, "    %s=", variable);
    add_quoted(out, value);
    text_add_char(out, '\n');
}

static void set_number(Text *out, const char *variable, int64_t value)
{
    if (value)
        text_printf(out, "    %s=%lld\n", variable, (long long)value);
}

static void set_list(Text *out, const char *variable, Strings words)
{
    if (!words.count)
        return;
    text_printf(out, "    %s=(", variable);
    EACH (word, words)
        slurm_add_word(out, *word);
    text_add(out, " )\n");
}

static const char *numeral(const Script *script, int64_t number)
{
    return arena_printf(script->emitter->scratch, "%lld", (long long)number);
}

/* Returns the name of a function that prints the file. The jobs of an array mostly share theirs. */
static const char *add_content(Script *script, const EmbeddedFile *file)
{
    Arena *arena = script->emitter->scratch;
    Text lines = {0};
    text_add(&lines, "    printf %b");
    for (size_t at = 0, length; at < file->size; at += length) {
        const char *end = memchr(file->data + at, '\n', file->size - at);
        length = end ? (size_t)(end - file->data) + 1 - at : file->size - at;
        text_add(&lines, " \\\n        '");
        add_escaped(&lines, file->data + at, length, "'\\''");
        text_add_char(&lines, '\'');
    }
    const char *function = map_get(&script->contents, text_string(&lines));
    if (!function) {
        function = arena_printf(arena, "content_%u", script->contents.entries.count);
        text_printf(script->out, "%s() {\n%s\n}\n", function, text_string(&lines));
        map_put(arena, &script->contents, arena_strdup(arena, text_string(&lines)), function);
    }
    text_free(&lines);
    return function;
}

static Strings add_files(Script *script, const Job *job)
{
    Strings words = {0};
    EACH (file, job->files) {
        PUSH(script->emitter->scratch, words, file->name);
        PUSH(script->emitter->scratch, words, file->executable ? "700" : "600");
        PUSH(script->emitter->scratch, words, add_content(script, file));
    }
    return words;
}

static void put_variables(Arena *arena, Map *changes, const Environment *environment)
{
    EACH (variable, *environment)
        map_put(arena, changes, variable->name,
                variable->value ? arena_printf(arena, "%s=%s", variable->name, variable->value)
                                : variable->name);
}

/* A job has its batch's variables too. Returns whether they start from a clean environment. */
static bool put_job_variables(Arena *arena, Map *changes, const Job *job)
{
    bool is_clean =
        job->clean_environment.origin || (job->batch && put_job_variables(arena, changes, job->batch));
    put_variables(arena, changes, &job->environment);
    return is_clean;
}

static Strings values_of(Arena *arena, const Map *map)
{
    Strings values = {0};
    EACH (entry, map->entries)
        PUSH(arena, values, entry->value);
    return values;
}

static void add_task(const Script *script, const Task *task, uint32_t number, uint32_t position)
{
    Map changes = {0};
    put_variables(script->emitter->scratch, &changes, &task->environment);
    text_printf(script->out, "task_%u_%u() {\n", number, position);
    set_list(script->out, "command", task->command);
    set_text(script->out, "script", task->script);
    set_list(script->out, "own", values_of(script->emitter->scratch, &changes));
    text_add(script->out, "}\n");
}

static void set_shape(const Script *script, const Job *job, const SlurmShape *shape, uint32_t number)
{
    Arena *arena = script->emitter->scratch;
    Strings steps = {0}, counts = {0}, cores = {0}, parts = {0};
    bool is_pooled = false;
    for (uint32_t part = 0; part < shape->parts.count; part++) {
        const char *options = slurm_step_options(script->emitter, job, shape, part);
        PUSH(arena, steps,
             job->batch ? arena_printf(arena, "%s--job-name=jsl-%u", options, number) : options);
        is_pooled |= shape->parts.items[part].pooled;
    }
    EACH (task, shape->tasks) {
        const SlurmPart *part = &shape->parts.items[task->part];
        PUSH(arena, counts, numeral(script, part->most_nodes > part->nodes ? 0 : task->count));
        PUSH(arena, cores, numeral(script, task->cores));
        PUSH(arena, parts, numeral(script, task->part));
    }
    set_list(script->out, "steps", steps);
    set_list(script->out, "counts", counts);
    set_list(script->out, "cores", cores);
    if (is_pooled)
        set_list(script->out, "parts", parts);
    set_number(script->out, "placed", job->batch || is_pooled);
}

static void set_streams(const Script *script, const Job *job)
{
    bool opens_output = job->output.text && !slurm_stream_pattern(script->emitter, job, job->output);
    set_text(script->out, "cwd", job->cwd.text);
    set_text(script->out, "input", job->input.text);
    if (opens_output)
        set_text(script->out, "output", job->output.text);
    if (opens_output || !slurm_stream_pattern(script->emitter, job, job->error))
        set_text(script->out, "error", job->error.text);
}

/* What Slurm sees to for a job of its own, and the supervisor for one in a batch. */
static void set_supervision(const Script *script, const Job *job, const Map *numbers)
{
    Arena *arena = script->emitter->scratch;
    Strings waits = {0};
    EACH (dependency, job->dependencies)
        if (dependency->job)
            PUSH(arena, waits,
                 arena_printf(arena, "%s:%s", dependency->scheme,
                              (char *)map_get(numbers, dependency->job->id)));
    set_list(script->out, "waits", waits);
    set_number(script->out, "begin", slurm_begin_time(job));
    set_number(script->out, "seconds", (int64_t)ceil(job->duration.seconds));
    set_number(script->out, "service", job->service.origin != NULL);
    set_text(script->out, "ready", job->ready.text);
    if (job->sweep && job->limit.jobs) {
        set_text(script->out, "sweep", map_get(numbers, job->sweep->jobs.items[0]->id));
        set_number(script->out, "limit", job->limit.jobs);
    }
    if (job->signal.name && job->duration.seconds > 0)
        set_number(script->out, "signal_after",
                   (int64_t)fmax(1, job->duration.seconds - job->signal.before.seconds));
}

static void add_job(Script *script, const Job *job, uint32_t number, const Map *siblings)
{
    Arena *arena = script->emitter->scratch;
    Strings files = add_files(script, job);
    SlurmShape shape = slurm_shape(script->emitter, job);
    Map changes = {0}, held = {0};
    uint32_t next_held = script->job_count;
    EACH (inner, job->jobs)
        map_put(arena, &held, (*inner)->id, numeral(script, script->job_count++));

    text_printf(script->out, "job_%u() {\n", number);
    set_text(script->out, "name", job->name.text ? job->name.text : job->id);
    set_text(script->out, "kind", job->jobs.count ? "holder" : job->kind == JOB_BATCH ? "batch" : NULL);
    set_number(script->out, "renamed", job->sweep && job->name.text && !job->batch);
    set_number(script->out, "clean", put_job_variables(arena, &changes, job));
    set_list(script->out, "environment", values_of(arena, &changes));
    set_list(script->out, "files", files);
    set_list(script->out, "held", values_of(arena, &held));
    set_number(script->out, "signal", job->signal.name ? job->signal.number : 0);
    set_streams(script, job);
    if (!job->jobs.count)
        set_shape(script, job, &shape, number);
    if (siblings)
        set_supervision(script, job, siblings);
    text_add(script->out, "}\n");

    for (uint32_t i = 0; i < shape.tasks.count && !job->jobs.count; i++)
        add_task(script, shape.tasks.items[i].task, number, i);
    EACH (inner, job->jobs)
        add_job(script, *inner, next_held++, &held);
}

static void add_array_directive(const SlurmSubmission *submission, Text *out)
{
    const Integers *indices = &submission->indices;
    for (uint32_t first = 0, last = 0; first < indices->count; first = ++last) {
        while (last + 1 < indices->count && indices->items[last + 1] == indices->items[last] + 1)
            last++;
        text_printf(out, "%s%lld", first ? "," : "#SBATCH --array=", (long long)indices->items[first]);
        if (last > first)
            text_printf(out, "-%lld", (long long)indices->items[last]);
    }
    if (submission->jobs.items[0]->limit.jobs && submission->jobs.items[0]->limit.jobs < indices->count)
        text_printf(out, "%%%lld", (long long)submission->jobs.items[0]->limit.jobs);
    text_add_char(out, '\n');
}

const char *slurm_name(const SlurmSubmission *submission)
{
    const Job *first = submission->jobs.items[0];
    const char *name = first->name.text ? first->name.text : first->id;
    EACH (job, submission->jobs)
        if (*job != first && !same_text((*job)->name.text, name))
            return first->sweep->name;
    return name;
}

void slurm_add_script(const Emitter *emitter, const SlurmSubmission *submission, Text *out)
{
    const Integers *indices = &submission->indices;
    Script script = {
        emitter, out, {{0}, NULL, 0}, indices->count ? indices->items[indices->count - 1] + 1 : 1};
    text_add(out, "#!/bin/bash\n");
    if (slurm_is_plain(slurm_name(submission)))
        text_printf(out, "#SBATCH --job-name=%s\n", slurm_name(submission));
    if (indices->count)
        add_array_directive(submission, out);
    text_printf(out, "%s\nfirst_job() { echo %s; }\n", slurm_directives(emitter, submission->jobs.items[0]),
                indices->count ? "\"$SLURM_ARRAY_TASK_ID\"" : "0");
    bool holds_jobs = false;
    for (uint32_t i = 0; i < submission->jobs.count; i++) {
        add_job(&script, submission->jobs.items[i], indices->count ? (uint32_t)indices->items[i] : 0, NULL);
        holds_jobs |= submission->jobs.items[i]->jobs.count > 0;
    }
    text_printf(out, "\n%s%s", holds_jobs ? slurm_supervisor : "", slurm_job);
}
