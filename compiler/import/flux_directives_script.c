/* Takes a script's directives, and says what they come to. A comment goes beside its option's statement. */
#include "compiler/import/flux_directives_script.h"

#include "compiler/import/flux_directives_job.h"
#include "compiler/import/program_parts.h"

bool is_flux_directive(const char *line)
{
    return flux_sentinel_length(line) > 0;
}

static void take_lines(Script *script, const FluxDirectives *directives)
{
    ScriptLine *line = script->lines.items, *end = line + script->lines.count;
    EACH (directive, *directives) {
        while (line->span.start < directive->lines.start)
            line++;
        if (span_source(directive->comment))
            line->comment = line->text + (directive->comment.start - line->span.start);
        line->options = line->text + flux_sentinel_length(line->text);
        for (; line < end && line->span.start < directive->lines.end; line++)
            line->is_taken = true;
    }
}

static void wrap_in_shell(Script *script)
{
    PUSH(script->arena, script->lines, (ScriptLine){0});
    ScriptLine *lines = script->lines.items;
    memmove(lines + 1, lines, (script->lines.count - 1) * sizeof *lines);
    lines[0] = (ScriptLine){.text = "#!/bin/sh", .span = source_span(script->source, 0, 0)};
    script->first_command = NULL; /* it may have moved */
}

/* Other options may hold `{{id}}` or `$NAME` for Flux to fill in. */
static bool reject_placeholders(const Script *script, const FluxOptions *options)
{
    static const char *const literal[] = {"--nodes",      "--nslots",   "--cores-per-slot", "--gpus-per-slot",
                                          "--time-limit", "--queue",    "--bank",           "--signal",
                                          "--urgency",    "--requires", "--dependency",     "--begin-time"};
    bool found = false;
    EACH (option, *options)
        for (size_t i = 0; i < LENGTH_OF(literal); i++)
            if (same_text(option->name, literal[i]))
                found |= script_reject_placeholder(script, option->value, option->span);
    return found;
}

/* The line of the option, if it is given and stands on one. */
static ScriptLine *line_of(const Script *script, const FluxOption *option)
{
    if (!option)
        return NULL;
    EACH (line, script->lines)
        if (line->is_taken && line->span.end >= option->span.end)
            return line;
    return NULL;
}

static const FluxOption *option_behind(const FluxOptions *options, const char *statement)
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
            return flux_option_named(options, rows[i][1]);
    return NULL;
}

static void say_lines(Script *script, const FluxOptions *options, const char *text)
{
    char *rest = arena_strdup(script->arena, text);
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (*line)
            script_say(script, line_of(script, option_behind(options, line)), "%s", line);
}

static void say_job(Script *script, const FluxOptions *options, Job *job, const char *request)
{
    Printer printer = {.arena = script->arena};
    script->name = job->name.text;
    script->name_line = line_of(script, flux_option_named(options, "--job-name"));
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

void read_flux_script(Script *script)
{
    Diagnostics *diagnostics = script->diagnostics;
    size_t errors = diagnostics->errors;
    FluxDirectives directives = flux_directives_read(script->source, diagnostics);
    FluxOptions options = flux_options_read(&directives, diagnostics);
    take_lines(script, &directives);
    if (reject_placeholders(script, &options) || diagnostics->errors > errors)
        return;
    if (flux_option_named(&options, "--wrap"))
        wrap_in_shell(script);
    Span first = directives.items[0].lines;
    Job job = {
        .kind = JOB_BATCH, .id = "batch", .span = source_span(script->source, first.start, first.start)};
    FluxBatch batch = {.diagnostics = diagnostics, .arena = script->arena, .options = &options, .job = &job};
    const char *request = flux_request(&batch, &script->declarations);
    flux_apply_settings(&batch);
    say_job(script, &options, &job, request);
    flux_warn_of_body(script);
}
