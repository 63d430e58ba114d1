#include "compiler/cli/input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "compiler/base/disk.h"
#include "compiler/base/limits.h"
#include "compiler/cli/message.h"
#include "compiler/compile.h"
#include "compiler/import/format.h"
#include "compiler/import/jobspec/jobspec.h"
#include "compiler/import/script/script.h"
#include "compiler/syntax/parse.h"
#include "compiler/target/catalog/catalog.h"

const char input_too_large[] =
    "the file is larger than the limit: 16 MiB for a program, 2 GiB for jobspecs or plans";

const char *input_name(const char *path)
{
    return same_text(path, "-") ? "<stdin>" : path;
}

/* A program is bounded tightly. Jobspecs and plans come in long streams, bounded only by what a Span can
 * reach. */
size_t input_size_limit(const char *start, size_t length)
{
    return input_format(start, length) == FORMAT_JSL ? MAX_TEXT_BYTES : INT32_MAX;
}

Status input_read(const char *path, Diagnostics *diagnostics, const Source **source)
{
    bool is_stdin = same_text(path, "-");
    const char *name = input_name(path);
    int descriptor = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    *source = descriptor < 0 ? NULL : disk_read(diagnostics->arena, descriptor, name, input_size_limit);
    int failure = errno;
    if (descriptor >= 0 && !is_stdin)
        close(descriptor);
    if (*source)
        return STATUS_OK;
    if (failure != EFBIG)
        return trouble("cannot read %s: %s", name, strerror(failure));
    *source = source_new(diagnostics->arena, name, "", 0);
    report(diagnostics, E_LIMIT, source_span(*source, 0, 0), "%s", input_too_large);
    return STATUS_OK;
}

static Program *refuse_format(const Source *source, Diagnostics *diagnostics, const char *message,
                              const char *advice)
{
    add_advice(report(diagnostics, E_FORMAT,
                      source_span(source_new(diagnostics->arena, source->name, "", 0), 0, 0), "%s", message),
               "%s", advice);
    return NEW(diagnostics->arena, Program);
}

static bool compiles(const Source *source)
{
    Arena scratch = {0};
    Diagnostics faults = {.arena = &scratch};
    compile(source, &(CompileOptions){.loader = disk_loader}, &faults);
    arena_free(&scratch);
    return !faults.errors;
}

/* A shell may have a `use` too, but not of a string or of `std`. */
static bool is_no_command(const Statement *statement)
{
    if (statement->kind != STATEMENT_USE)
        return statement->kind == STATEMENT_PARAM || statement->kind == STATEMENT_TEMPLATE ||
               statement->kind == STATEMENT_JOB || statement->kind == STATEMENT_BATCH;
    const Expr *first = statement->key.items[0];
    return first->kind != EXPR_NAME || same_text(first->name.text, "std");
}

/* Whether it has what only a program has, whatever mistakes it has too, and whatever `-D` it needs. */
static bool declares_as_program(const Source *source)
{
    Arena scratch = {0};
    bool declares = opens_declaration(source->text + source_start(source));
    const SyntaxTree *tree = declares ? NULL : parse(source, &(Diagnostics){.arena = &scratch});
    for (uint32_t i = 0; tree && i < tree->root->statements.count; i++)
        declares |= is_no_command(tree->root->statements.items[i]);
    arena_free(&scratch);
    return declares;
}

bool is_sound_program(const Source *source)
{
    return declares_as_program(source) && compiles(source);
}

/* A program may start with `#!` or quote directives too, so one that compiles is never taken for a script. */
bool refuse_script(const Source *source, Diagnostics *diagnostics)
{
    if (!is_batch_script(source) || declares_as_program(source) || compiles(source))
        return false;
    refuse_format(source, diagnostics, "this is a batch script, not a program",
                  "`jsl import FILE > job.jsl` makes a program of a script for Slurm or Flux");
    return true;
}

Program *input_program(const Arguments *arguments, const Source *source, Diagnostics *diagnostics)
{
    switch (input_format(source->text, source->length)) {
    case FORMAT_JSON:
        return import_json_jobspecs(source, diagnostics);
    case FORMAT_YAML:
        return import_yaml_jobspecs(source, diagnostics);
    case FORMAT_PLAN:
        return refuse_format(source, diagnostics, "this is a match plan, which holds no tasks or settings",
                             "give it to `jsl match`, or give this command the program it was built from");
    case FORMAT_JSL:
        break;
    }
    if (refuse_script(source, diagnostics))
        return NEW(diagnostics->arena, Program);
    return compile(source, &(CompileOptions){.loader = disk_loader, .defines = arguments->defines},
                   diagnostics);
}

void input_conclude(const Arguments *arguments, const Source *source, Diagnostics *diagnostics)
{
    /* An error may have hidden a `param`. */
    if (!diagnostics->errors &&
        same_text(source->name, input_name(arguments->files.items[arguments->files.count - 1])))
        defines_check(arguments->defines, source_span(source, source_start(source), source_start(source)),
                      diagnostics);
    apply_deny_warnings(arguments, diagnostics);
}

void expect_jobs(const Program *program, const Source *source, Diagnostics *diagnostics)
{
    if (!program->jobs.count && !diagnostics->errors)
        report(diagnostics, W_NO_JOBS, source_span(source, source_start(source), source_start(source)),
               "there is no job in this file");
}

static Status unknown_target(const Arguments *arguments, const char *name)
{
    Nearest nearest = {.word = name};
    Text names = {0};
    for (size_t i = 0; target_at(i); i++) {
        nearest_offer(&nearest, target_at(i)->name);
        text_printf(&names, "%s%s", i ? ", " : "", target_at(i)->name);
    }
    return wrong_call(arguments->command, nearest.best,
                      "unknown target `%s` (there are %s; for building a cluster, rv2, rv1, jgf)", name,
                      text_finish(&names, arguments->arena));
}

Status choose_target(const Arguments *arguments, const char *fallback, const Target **target,
                     TargetOptions *options)
{
    const char *name = flag_given(arguments, FLAG_TO) ? flag_value(arguments, FLAG_TO) : fallback;
    *target = name ? target_named(name) : target_at(0);
    if (!*target)
        return unknown_target(arguments, name);
    *options = (TargetOptions){.strict = flag_given(arguments, FLAG_STRICT)};
    if (options->strict && !(*target)->strict_name)
        return wrong_call(arguments->command, NULL, "the target `%s` has no `--strict` form",
                          (*target)->name);
    EACH (value, arguments->values[FLAG_LOSSY]) {
        options->lose_all |= !*value;
        char *rest = *value ? arena_strdup(arguments->arena, *value) : NULL;
        while (rest)
            PUSH(arguments->arena, options->losses, strsep(&rest, ", "));
    }
    return STATUS_OK;
}
