#include "compiler/eval/files/load.h"

#include <stdlib.h>

#include "compiler/eval/values/function.h"
#include "compiler/eval/values/list.h"
#include "compiler/syntax/encoding.h"

const Source *load_file(const Scope *scope, const Expr *expr, Value path)
{
    Evaluator *evaluator = scope->evaluator;
    if (path.kind == VALUE_ERROR)
        return NULL;
    const char *why = NULL,
               *name = path.is_found_path
                           ? path.string
                           : source_relative_path(scope->scratch, scope->origin->source, path.string);
    const Source *file = map_get(&evaluator->files, name);
    if (file)
        return file;
    name = arena_strdup(evaluator->arena, name);
    file = evaluator->options->loader.load(evaluator->options->loader.context, evaluator->arena, name, &why);
    if (file && spend(scope, expr->span, file->length / 16))
        map_put(evaluator->arena, &evaluator->files, name, file);
    else if (!file)
        add_advice(complain(scope, E_FILE, path.cell.origin ? path.cell : expr->span, "cannot read `%s`: %s",
                            name, why),
                   "check the path");
    return file;
}

/* Where the result of this call's function for that name is kept. It starts as an error. */
static Value *kept_result(const Scope *scope, const Expr *call, const char *name, bool *is_new)
{
    Evaluator *evaluator = scope->evaluator;
    const char *key = arena_printf(scope->scratch, "%s %s", call->name.text, name);
    Value *kept = map_get(&evaluator->file_values, key);
    *is_new = !kept;
    if (!kept)
        map_put(evaluator->arena, &evaluator->file_values, arena_strdup(evaluator->arena, key),
                kept = NEW(evaluator->arena, Value));
    return kept;
}

static bool is_workbook(const Scope *scope, const Expr *call, const Source *file)
{
    bool found = starts_with(file->text, "PK\x03\x04") || starts_with(file->text, "\xD0\xCF\x11\xE0");
    if (found)
        add_advice(
            complain(scope, E_SHEET, call->span, "`%s` is a workbook or an archive, not text", file->name),
            "save the sheet as \"CSV UTF-8\"");
    return found;
}

static void describe_reading(const Origin *origin, Text *words)
{
    (void)origin;
    text_add(words, "the file is read here");
}

/* A fault in it leads back to the call. A spreadsheet's "Macintosh" format ends lines in a carriage return.
 */
static const Source *as_read_by(const Scope *scope, const Expr *call, const Source *file)
{
    Arena *arena = scope->evaluator->arena;
    Source *read = source_new(arena, file->name, file->text, file->length);
    read->identity = file->identity;
    read->origin = (Origin){read, here(scope, call->span), describe_reading, NULL};
    if (!memchr(file->text, '\n', file->length)) {
        char *text = arena_copy(arena, file->text, file->length + 1);
        read->text = text;
        while ((text = strchr(text, '\r')))
            *text = '\n';
    }
    return read;
}

/* Whoever types a path means it from where they are, and would not notice that another sheet was read. */
static bool is_ambiguous(const Scope *scope, const Expr *call, Value path)
{
    if (!path.is_defined || scope->evaluator->options->insight)
        return false;
    const Loader *loader = &scope->evaluator->options->loader;
    const char *why, *beside = source_relative_path(scope->scratch, scope->origin->source, path.string);
    if (same_text(beside, path.string))
        return false;
    bool is_new;
    Value *kept = kept_result(scope, call, arena_printf(scope->scratch, "-D\n%s", beside), &is_new);
    if (is_new) {
        Arena scratch = {0};
        const Source *near = loader->load(loader->context, &scratch, path.string, &why),
                     *far = near ? loader->load(loader->context, &scratch, beside, &why) : NULL;
        *kept = boolean_value(near && !(far && same_text(near->identity, far->identity)));
        arena_free(&scratch);
    }
    if (kept->boolean)
        add_advice(complain(scope, E_FILE, call->operands.items[0]->span,
                            "`-D` gives `%s`, which is a file here, but the program would read `%s`",
                            path.string, beside),
                   "give the whole path, as in `$PWD/%s`", path.string);
    return kept->boolean;
}

Value read_text_file(const Scope *scope, const Expr *call, Value path, FileReader *reader)
{
    Evaluator *evaluator = scope->evaluator;
    const Source *file =
        is_ambiguous(scope, call, path) ? NULL : load_file(scope, call->operands.items[0], path);
    bool is_new = false;
    Value *kept = file ? kept_result(scope, call, file->name, &is_new) : NULL;
    file = is_new ? as_read_by(scope, call, file) : file;
    if (is_new && !is_workbook(scope, call, file) && check_encoding(file, evaluator->diagnostics)) {
        const Insight *insight = evaluator->options->insight;
        uint64_t granted = insight ? (uint64_t)insight->steps_per_file_byte * file->length : 0;
        evaluator->steps -= granted < evaluator->steps ? granted : evaluator->steps;
        *kept = reader(scope, call, file);
    }
    return kept ? *kept : ERROR_VALUE;
}

Value trimmed_cell(Arena *arena, const char *text, size_t length, Span place)
{
    const char *whole = span_source(place)->text, *written = whole + place.start;
    size_t width = place.end - place.start;
    trim_blanks(&text, &length);
    trim_blanks(&written, &width);
    place.start = (uint32_t)(written - whole);
    place.end = place.start + (uint32_t)width;
    return cell_value(length ? arena_strndup(arena, text, length) : "", place);
}

static Value read_lines(const Scope *scope, const Expr *call, const Source *file)
{
    ListDraft draft = {.scope = scope, .span = call->span};
    for (size_t start = source_start(file); start < file->length && !draft.failed;) {
        size_t length = strcspn(file->text + start, "\r\n");
        Value line = trimmed_cell(scope->evaluator->arena, file->text + start, length,
                                  source_span(file, start, start + length));
        if (*line.string)
            list_add(&draft, line);
        start += length + 1;
    }
    return list_finish(&draft);
}

Value function_lines(const Scope *scope, const Expr *call, const Value *arguments)
{
    return read_text_file(scope, call, arguments[0], read_lines);
}

static int compare_bytes(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static Value list_of_paths(const Scope *scope, const Expr *call, Strings paths)
{
    ListDraft draft = {.scope = scope, .span = call->span};
    qsort((void *)paths.items, paths.count, sizeof *paths.items, compare_bytes);
    EACH (path, paths) {
        size_t valid = utf8_valid_prefix(*path, strlen(*path));
        if ((*path)[valid])
            add_advice(
                complain(scope, E_FILE, call->span, "the name of `%.*s...` is not UTF-8", (int)valid, *path),
                "rename the file, or write a pattern that leaves it out");
        list_add(&draft, (*path)[valid]
                             ? ERROR_VALUE
                             : (Value){.kind = VALUE_STRING, .is_found_path = true, .string = *path});
    }
    return list_finish(&draft);
}

static Value find_paths(const Scope *scope, const Expr *call, const char *folder, const char *pattern)
{
    const Loader *loader = &scope->evaluator->options->loader;
    Span span = call->operands.items[0]->span;
    if (strstr(pattern, "**")) {
        add_advice(complain(scope, E_BAD_VALUE, span, "`**` does not search folders at every depth"),
                   "write a `*/` for each level, and join the lists with `+`");
        return ERROR_VALUE;
    }
    const char *why = NULL;
    Strings paths = loader->glob(loader->context, scope->evaluator->arena, folder, pattern, &why);
    if (paths.count)
        return list_of_paths(scope, call, paths);
    if (why)
        add_advice(complain(scope, E_FILE, span, "cannot search `%s%s`: %s", folder, pattern, why),
                   "check the permissions of the folders");
    else
        add_advice(complain(scope, E_FILE, span, "no file matches `%s%s`", folder, pattern),
                   "check the pattern; it knows `*`, `?` and `[...]`, and not `~` or `{a,b}`");
    return ERROR_VALUE;
}

Value function_glob(const Scope *scope, const Expr *call, const Value *arguments)
{
    const char *pattern = arguments[0].string,
               *folder =
                   *pattern == '/' ? "" : source_relative_path(scope->scratch, scope->origin->source, "");
    bool is_new;
    Value *kept = kept_result(scope, call, arena_printf(scope->scratch, "%s\n%s", folder, pattern), &is_new);
    if (is_new)
        *kept = find_paths(scope, call, folder, pattern);
    return *kept;
}
