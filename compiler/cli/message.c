#include "compiler/cli/message.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "compiler/emit/render.h"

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

static VPRINTF_LIKE(2) Text complaint(const Command *command, const char *format, va_list arguments)
{
    Arena scratch = {0};
    Text text = {0};
    text_printf(&text, "jsl%s%s: ", command ? " " : "", command ? command->name : "");
    text_add_visible(&text, arena_vprintf(&scratch, format, arguments));
    arena_free(&scratch);
    return text;
}

Status wrong_call(const Command *command, const char *meant, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Text text = complaint(command, format, arguments);
    va_end(arguments);
    if (meant) {
        text_add(&text, "; did you mean `");
        text_add_visible(&text, meant);
        text_add(&text, "`?");
    }
    text_printf(&text, "\nSee `jsl %s%s--help`.\n", command ? command->name : "", command ? " " : "");
    say(&text);
    return STATUS_TROUBLE;
}

Status trouble(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Text text = complaint(NULL, format, arguments);
    va_end(arguments);
    text_add_char(&text, '\n');
    say(&text);
    return STATUS_TROUBLE;
}

void show_line(const char *line)
{
    Text text = {0};
    text_add_visible(&text, line);
    text_add_char(&text, '\n');
    say(&text);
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
