/* Says what a script's options come to. A comment goes beside its option's statement. */
#include "compiler/import/listed.h"
#include "compiler/import/print/parts.h"
#include "compiler/import/script/flux/job.h"

/* Other options may hold `{{id}}` or `$NAME` for Flux to fill in. */
static bool reject_placeholders(const Script *script, const ScriptOptions *options)
{
    static const char *const literal[] = {
        "--nodes",  "--nslots",  "--cores-per-slot", "--gpus-per-slot", "--time-limit", "--queue", "--bank",
        "--signal", "--urgency", "--requires",       "--dependency",    "--begin-time", NULL};
    bool found = false;
    EACH (option, *options)
        if (!option->is_done && is_listed(literal, option->name))
            found |= script_reject_placeholder(script, option->value, option->span);
    return found;
}

static ScriptLine *line_of(const ScriptOptions *options, const char *name)
{
    const ScriptOption *option = script_option(options, name);
    return option ? option->line : NULL;
}

static ScriptLine *line_behind(const ScriptOptions *options, const char *statement)
{
    static const char *const rows[][2] = {{"duration", "--time-limit"}, {"queue", "--queue"},
                                          {"bank", "--bank"},           {"cwd", "--cwd"},
                                          {"stdin", "--input"},         {"stdout", "--output"},
                                          {"stderr", "--error"},        {"signal", "--signal"},
                                          {"require", "--requires"},    {"not-before", "--begin-time"},
                                          {"node", "--nodes"},          {"slot", "--nslots"},
                                          {"core", "--cores-per-slot"}};
    for (size_t i = 0; i < LENGTH_OF(rows); i++)
        if (starts_with(statement, rows[i][0]))
            return line_of(options, rows[i][1]);
    return NULL;
}

static void say_lines(Script *script, const ScriptOptions *options, const char *text)
{
    char *rest = arena_strdup(script->arena, text);
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (*line)
            script_say(script, line_behind(options, line), "%s", line);
}

static void say_job(Script *script, const ScriptOptions *options, Job *job, const char *request)
{
    Printer printer = {.arena = script->arena};
    script->name = job->name.text;
    script->name_line = line_of(options, "--job-name");
    job->name = (TextSetting){0};
    print_settings(&printer, job);
    text_printf(&printer.text, "%s\n", request);
    print_environment(&printer, &job->environment);
    say_lines(script, options, text_finish(&printer.text, script->arena));
    print_attachments(&printer, job);
    if (printer.text.length)
        script_say(script, NULL, "%.*s", (int)printer.text.length - 1, printer.text.data);
    text_free(&printer.text);
}

void flux_translate(Script *script, const ScriptComponents *components)
{
    const ScriptOptions *options = components->items;
    if (reject_placeholders(script, options) || script_has_errors(script))
        return;
    if (script_option(options, "--wrap"))
        script->shebang = "#!/bin/sh";
    const ScriptLine *first = script->lines.items;
    while (!first->is_taken)
        first++;
    Job job = {.kind = JOB_BATCH, .id = "batch", .span = script_span(first, first->text, 0)};
    FluxBatch batch = {
        .diagnostics = script->diagnostics, .arena = script->arena, .options = options, .job = &job};
    const char *request = flux_request(&batch, &script->declarations);
    flux_apply_settings(&batch);
    say_job(script, options, &job, request);
    script_warn_of_body(script);
}
