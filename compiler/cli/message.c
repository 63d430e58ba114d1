#include "compiler/cli/message.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "compiler/base/render/render.h"

/* Of all that this run has shown, whatever the file. */
static const CodeInfo *first_error;

Status worse(Status a, Status b)
{
    return a > b ? a : b;
}

bool wants_colour(int descriptor)
{
    const char *no_colour = getenv("NO_COLOR");
    return isatty(descriptor) && !(no_colour && *no_colour) && !same_text(getenv("TERM"), "dumb");
}

static void say(Text *text)
{
    fputs(text_string(text), stderr);
    text_free(text);
}

void show_line(const char *line)
{
    Text text = {0};
    text_add_visible(&text, line);
    text_add_char(&text, '\n');
    say(&text);
}

Status wrong_call(const Command *command, const char *meant, const char *format, ...)
{
    Arena scratch = {0};
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(&scratch, format, arguments);
    va_end(arguments);
    const char *called = command ? arena_printf(&scratch, "jsl %s", command->name) : "jsl";
    const char *hint = meant ? arena_printf(&scratch, "; did you mean `%s`?", meant) : "";
    show_line(arena_printf(&scratch, "%s: %s%s", called, message, hint));
    fprintf(stderr, "See `%s --help`.\n", called);
    arena_free(&scratch);
    return STATUS_TROUBLE;
}

Status trouble(const char *format, ...)
{
    Arena scratch = {0};
    va_list arguments;
    va_start(arguments, format);
    show_line(arena_printf(&scratch, "jsl: %s", arena_vprintf(&scratch, format, arguments)));
    va_end(arguments);
    arena_free(&scratch);
    return STATUS_TROUBLE;
}

void apply_deny_warnings(const Arguments *arguments, Diagnostics *diagnostics)
{
    if (flag_given(arguments, FLAG_DENY_WARNINGS))
        diagnostics_deny_warnings(diagnostics);
}

Status show_diagnostics(Diagnostics *diagnostics)
{
    diagnostics_sort(diagnostics);
    Text text = {0};
    bool colour = diagnostics->list.count && wants_colour(STDERR_FILENO);
    EACH (diagnostic, diagnostics->list) {
        render_diagnostic(&text, *diagnostic, colour);
        if (!first_error && (*diagnostic)->severity == SEVERITY_ERROR)
            first_error = code_info((*diagnostic)->code);
    }
    say(&text);
    return diagnostics->errors ? STATUS_BAD_INPUT : STATUS_OK;
}

Status show_fault(Code code, const char *file, Position position, const char *message)
{
    Text text = {0};
    render_fault(&text, code, message, file, position, wants_colour(STDERR_FILENO));
    say(&text);
    if (!first_error)
        first_error = code_info(code);
    return STATUS_BAD_INPUT;
}

void point_to_explanation(void)
{
    if (first_error)
        fprintf(stderr, "To learn more, run `jsl explain %s`.\n", first_error->name);
}
