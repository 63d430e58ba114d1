/* jsl fmt: rewrites programs in the one style, or lists those that are not in it. */
#include "compiler/cli/input.h"
#include "compiler/cli/message.h"
#include "compiler/cli/output.h"
#include "compiler/import/format.h"
#include "compiler/syntax/format/format.h"
#include "compiler/syntax/parse.h"

static bool format_source(const Source *source, Diagnostics *diagnostics, Text *formatted)
{
    if (diagnostics->errors)
        return false;
    if (input_format(source->text, source->length) == FORMAT_JSL)
        return !refuse_script(source, diagnostics) &&
               format_tree(parse(source, diagnostics), diagnostics, formatted);
    Span file = source_span(source_new(diagnostics->arena, source->name, "", 0), 0, 0);
    add_advice(report(diagnostics, E_FORMAT, file, "this looks like JSON, YAML or a plan, not a program"),
               "give `jsl fmt` only .jsl files");
    return false;
}

static Status deliver(const Arguments *arguments, const char *path, const Source *source,
                      const Text *formatted, Output *output)
{
    bool changed = !same_text(source->text, text_string(formatted));
    if (flag_given(arguments, FLAG_CHECK)) {
        if (changed)
            text_printf(&output->pending, "%s\n", source->name);
        return changed ? STATUS_BAD_INPUT : STATUS_OK;
    }
    if (same_text(path, "-")) {
        text_add(&output->pending, text_string(formatted));
        return STATUS_OK;
    }
    return changed ? rewrite_file(arguments->arena, path, formatted->data, formatted->length, "jsl fmt -")
                   : STATUS_OK;
}

static Status format_file(const Arguments *arguments, const char *path, Output *output)
{
    Arena arena = {0};
    Diagnostics diagnostics = {.arena = &arena};
    Text formatted = {0};
    const Source *source;
    Status status = input_read(path, &diagnostics, &source);
    if (status == STATUS_OK)
        status = format_source(source, &diagnostics, &formatted)
                     ? deliver(arguments, path, source, &formatted, output)
                     : show_diagnostics(&diagnostics);
    output_flush(output);
    text_free(&formatted);
    arena_free(&arena);
    return status;
}

static Status run_fmt(const Arguments *arguments)
{
    Output output = standard_output();
    Status status = STATUS_OK;
    EACH (path, arguments->files)
        status = worse(status, format_file(arguments, *path, &output));
    return worse(status, output_close(&output));
}

const Command fmt_command = {
    .name = "fmt",
    .summary = "rewrite programs in the one style",
    .many_files = true,
    .flags =
        (const FlagUse[]){
            {FLAG_CHECK, "write nothing; list the files that would change, and exit with 1 if any would"},
            {FLAG_HELP, NULL},
        },
    .examples = "  jsl fmt *.jsl\n"
                "  jsl fmt --check *.jsl\n"
                "  jsl fmt - < draft.jsl\n",
    .run = run_fmt,
};
