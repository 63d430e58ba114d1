/* Two jobs are compared as the jobspecs that hold them unchanged. */
#include "compiler/base/json.h"
#include "compiler/import/print/parts.h"
#include "compiler/target/jobspec/jobspec.h"

enum { LONGEST_QUOTE = 60 };

typedef struct {
    Diagnostics *diagnostics;
    Span span;
    Text path;
} Comparison;

static const char *quote(Arena *arena, const json_t *value)
{
    Text text = {0};
    text_add_json(&text, value, JSON_ONE_LINE);
    if (text.length > LONGEST_QUOTE) {
        text_truncate(&text, utf8_valid_prefix(text.data, LONGEST_QUOTE));
        text_add(&text, "...");
    }
    return text_finish(&text, arena);
}

static void report_difference(const Comparison *comparison, const json_t *given, const json_t *printed)
{
    Arena *arena = comparison->diagnostics->arena;
    const char *path = comparison->path.data;
    const char *message =
        !printed ? arena_printf(arena, "does not keep `%s`, which is %s", path, quote(arena, given))
        : !given ? arena_printf(arena, "adds `%s`, as %s", path, quote(arena, printed))
                 : arena_printf(arena, "has %s for `%s`, not %s", quote(arena, printed), path,
                                quote(arena, given));
    add_advice(report(comparison->diagnostics, W_IMPORT, comparison->span, "the program %s", message),
               "edit the program, or give jsl the file as it is");
}

static void compare_values(Comparison *comparison, json_t *given, json_t *printed);

static void compare_member(Comparison *comparison, const char *key, size_t index, json_t *given,
                           json_t *printed)
{
    size_t length = comparison->path.length;
    if (key)
        text_printf(&comparison->path, "%s%s", length ? "." : "", key);
    else
        text_printf(&comparison->path, "[%zu]", index);
    compare_values(comparison, given, printed);
    text_truncate(&comparison->path, length);
}

static void compare_values(Comparison *comparison, json_t *given, json_t *printed)
{
    const char *key;
    json_t *member;
    if (json_is_object(given) && json_is_object(printed)) {
        json_object_foreach(given, key, member)
            compare_member(comparison, key, 0, member, json_object_get(printed, key));
        json_object_foreach(printed, key, member) if (!json_object_get(given, key))
            compare_member(comparison, key, 0, NULL, member);
    } else if (json_array_size(given) && json_array_size(given) == json_array_size(printed)) {
        for (size_t i = 0; i < json_array_size(given); i++)
            compare_member(comparison, NULL, i, json_array_get(given, i), json_array_get(printed, i));
    } else if (json_is_number(given) && json_is_number(printed) && json_typeof(given) != json_typeof(printed)
                   ? json_number_value(given) != json_number_value(printed)
                   : !json_equal(given, printed)) {
        report_difference(comparison, given, printed);
    }
}

/* A script's name and whether its last line ends mean nothing, so its text stands for its name. */
static json_t *document_of(Arena *arena, const Job *job)
{
    Job plain = *job;
    plain.writes_id = false;
    /* A sweep's name stands for its jobs. */
    plain.dependencies.items =
        arena_copy(arena, job->dependencies.items, job->dependencies.count * sizeof(Dependency));
    EACH (dependency, plain.dependencies)
        if (dependency->jobs.count > 1)
            dependency->jobs.count = 1;
    json_t *document =
        json_owned_by(arena, jobspec_document(&(Emitter){.scratch = arena}, (Lowered){&plain, NULL}, 2));
    json_t *system = json_object_get(json_object_get(document, "attributes"), "system");
    json_t *files = json_object_get(system, "files");
    Map by_name = files_by_name(arena, job);
    EACH (task, job->tasks) {
        const char *script = script_text(job, &by_name, task);
        if (!script)
            continue;
        json_t *entry = json_array_get(json_object_get(document, "tasks"), (size_t)(task - job->tasks.items));
        size_t length = strlen(script);
        json_array_remove(json_object_get(entry, "command"), 0);
        json_put(entry, "script", json_stringn(script, length - (script[length - 1] == '\n')));
        json_object_del(files, task->script);
    }
    if (!json_object_size(files))
        json_object_del(system, "files");
    return document;
}

void compare_jobs(const Job *job, const Job *printed, Diagnostics *diagnostics)
{
    Arena scratch = {0};
    Comparison comparison = {.diagnostics = diagnostics, .span = job->span};
    compare_values(&comparison, document_of(&scratch, job), document_of(&scratch, printed));
    text_free(&comparison.path);
    EACH (dependency, job->dependencies)
        if (dependency->jobs.count && !printed->dependencies.count)
            report(diagnostics, W_LOST_DEPENDENCY, dependency->span,
                   "the program has this job's dependencies only as an `attr`, which jsl does not follow");
    if (job->limit.jobs && !job->sweep)
        add_advice(report(diagnostics, W_IMPORT, job->limit.span,
                          "the program has this job's sweep job by job, so nothing holds them to its limit"),
                   "join them into `job NAME for ... { limit %jd }`", (intmax_t)job->limit.jobs);
    arena_free(&scratch);
}
