#include "compiler/cli/mend.h"

#include "compiler/base/fix.h"
#include "compiler/cli/input.h"
#include "compiler/cli/message.h"

/* Mending a file may uncover mistakes in one that uses it, and that was named earlier. */
enum { MAX_PASSES = 8 };

static void examine(const Source *source, Diagnostics *diagnostics, const void *arguments)
{
    input_program(arguments, source, diagnostics);
}

static const char *quoted(Arena *arena, const char *string)
{
    Text text = {0};
    text_add_quoted(&text, string);
    return text_finish(&text, arena);
}

static void announce(Arena *arena, const Source *source, const Mend *mend)
{
    const char *old_text = quoted(arena, mend->old_text), *new_text = quoted(arena, mend->new_text);
    const char *change = !*mend->old_text   ? arena_printf(arena, "added %s", new_text)
                         : !*mend->new_text ? arena_printf(arena, "removed %s", old_text)
                                            : arena_printf(arena, "%s is now %s", old_text, new_text);
    Position at = source_position(source, mend->offset < source->length ? mend->offset : source->length);
    show_line(arena_printf(arena, "%s:%u:%u: fixed[%s]: %s: %s", source->name, at.line, at.column,
                           code_info(mend->code)->name, mend->fault, change));
}

static Status mend_file(const Arguments *arguments, const char *path, const Source **source)
{
    Mends mends = {0};
    const Source *mended = mend_source(arguments->arena, *source, examine, arguments, &mends);
    if (!mends.count)
        return STATUS_OK;
    if (!same_text(path, "-") &&
        rewrite_file(arguments->arena, path, mended->text, mended->length, "jsl check --fix -") != STATUS_OK)
        return STATUS_TROUBLE;
    EACH (mend, mends)
        announce(arguments->arena, mended, mend);
    *source = mended;
    return STATUS_OK;
}

static Status read_file(Arena *arena, const char *path, const Source **source)
{
    Diagnostics diagnostics = {.arena = arena};
    Status status = input_read(path, &diagnostics, source);
    if (!diagnostics.errors)
        return status;
    *source = NULL;
    return show_diagnostics(&diagnostics);
}

Status mend_files(const Arguments *arguments, const Source **sources, Output *output)
{
    const Strings *paths = &arguments->files;
    Status status = STATUS_OK;
    bool *stuck = arena_alloc(arguments->arena, paths->count);
    for (int pass = 0, changed = 1; changed && pass < (paths->count > 1 ? MAX_PASSES : 1); pass++) {
        changed = 0;
        for (uint32_t i = 0; i < paths->count; i++) {
            if (!pass)
                status = worse(status, read_file(arguments->arena, paths->items[i], &sources[i]));
            const Source *before = sources[i];
            if (before && !stuck[i] && mend_file(arguments, paths->items[i], &sources[i]) != STATUS_OK) {
                stuck[i] = true;
                status = STATUS_TROUBLE;
            }
            changed += sources[i] != before;
        }
    }
    for (uint32_t i = 0; i < paths->count; i++)
        if (sources[i] && same_text(paths->items[i], "-"))
            text_add_bytes(&output->pending, sources[i]->text, sources[i]->length);
    output_flush(output);
    return status;
}
