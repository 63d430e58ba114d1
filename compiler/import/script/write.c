/* Writes the `batch` of a script: the statements that its reader said, their comments, and the body. */
#include "compiler/import/print/names.h"
#include "compiler/import/script/parts.h"

void script_say(Script *script, ScriptLine *from, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    PUSH(script->arena, script->statements,
         (ScriptStatement){arena_vprintf(script->arena, format, arguments), from});
    va_end(arguments);
}

const char *script_comment(const Script *script, const char *comment)
{
    Text text = {0};
    /* A second `#` keeps a comment that reads `# jsl: allow` from acting as one. */
    text_add(&text, strstr(comment, "jsl:") ? "#" : "");
    for (const char *at = comment; *at; at++) {
        if (*at == '\r')
            text_add(&text, "\\r");
        else
            text_add_char(&text, *at);
    }
    return text_finish(&text, script->arena);
}

static void end_line(const Script *script, Text *text, ScriptLine *from)
{
    if (from && from->comment) {
        text_printf(text, " %s", script_comment(script, from->comment));
        from->comment = NULL;
    }
    text_add_char(text, '\n');
}

static const char *file_stem(const Script *script)
{
    const char *file = basename(script->source->name), *dot = strrchr(file, '.');
    return *file == '<' ? "" : arena_strndup(script->arena, file, dot ? (size_t)(dot - file) : strlen(file));
}

static void write_header(Script *script, Text *text)
{
    const char *name =
        nearest_job_name(script->arena, script->name ? script->name : file_stem(script), "job");
    bool says_name = script->name && (script->sweep || strcmp(name, script->name) != 0);
    text_printf(text, "batch %s%s%s {", name, script->sweep ? " for " : "",
                script->sweep ? script->sweep : "");
    end_line(script, text, says_name || script->sweep ? script->sweep_line : script->name_line);
    if (says_name) {
        text_printf(text, "name %s", spell_string(script->arena, script->name));
        end_line(script, text, script->name_line);
    }
}

/* A comment that found no statement keeps its directive beside it, or it would make no sense. */
static void write_other_comments(const Script *script, Text *text)
{
    EACH (line, script->lines) {
        if (!line->comment)
            continue;
        const char *options = line->options ? line->options + strspn(line->options, " \t") : line->comment;
        const char *comment = *options == '#' ? options : arena_printf(script->arena, "# %s", options);
        text_printf(text, "%s\n", script_comment(script, comment));
    }
}

/* The `#!` line is always there, so that the body's own indentation is never taken for the document's. */
static void write_body(const Script *script, Text *text)
{
    Text body = {0};
    if (script->shebang)
        text_printf(&body, "%s\n", script->shebang);
    EACH (line, script->lines) {
        if (line->is_taken)
            continue;
        if (!body.length && !starts_with(line->text, "#!"))
            text_add(&body, "#!/bin/bash\n");
        text_printf(&body, "%s\n", line->text);
    }
    text_printf(text, "script %s\n",
                spell_document(script->arena, body.length ? body.data : "#!/bin/bash\n"));
    text_free(&body);
}

void script_write(Script *script, Text *out)
{
    Text text = {0};
    text_printf(&text, "%s\n", script->declarations ? script->declarations : "");
    write_header(script, &text);
    EACH (statement, script->statements) {
        text_add(&text, statement->text);
        end_line(script, &text, statement->line);
    }
    write_other_comments(script, &text);
    write_body(script, &text);
    text_add(&text, "}\n");

    Diagnostics faults = {.arena = script->arena};
    write_finish(text_finish(&text, script->arena), &faults, out);
    EACH (fault, faults.list) {
        if ((*fault)->severity != SEVERITY_ERROR)
            continue;
        Diagnostic *error = report(script->diagnostics, (*fault)->code, source_span(script->source, 0, 0),
                                   "this script asks for what a program may not: %s", (*fault)->message);
        add_note_at(error, (*fault)->span, "it would be written like this");
        add_advice(error, "change the directive that this comes from");
    }
}
