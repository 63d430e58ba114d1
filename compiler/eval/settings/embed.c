/* Scripts and other files that travel with a job. */
#include <string.h>

#include "compiler/eval/files/load.h"
#include "compiler/eval/settings/setting.h"
#include "compiler/eval/values/expression.h"

/* A byte-order mark or a carriage return would break the `#!` line on the cluster. */
static const char *runnable_script(const Scope *scope, const char *text, const Expr *document)
{
    Evaluator *evaluator = scope->evaluator;
    Text key = {0}, script = {0};
    text_add_integer(&key, (int64_t)(intptr_t)text);
    const char *identity = text_finish(&key, scope->scratch), *ready = map_get(&evaluator->scripts, identity);
    if (ready)
        return ready;
    if (document)
        warn_of_insertion(scope, document);
    text += starts_with(text, "\xEF\xBB\xBF") ? 3 : 0;
    text_add(&script, starts_with(text, "#!") ? "" : "#!/bin/bash\n");
    for (const char *line_end; (line_end = strstr(text, "\r\n")); text = line_end + 1)
        text_add_bytes(&script, text, (size_t)(line_end - text));
    text_add(&script, text);
    ready = text_finish(&script, evaluator->arena);
    map_put(evaluator->arena, &evaluator->scripts, arena_strdup(evaluator->arena, identity), ready);
    return ready;
}

static const char *read_script(const Scope *scope, const Expr *path)
{
    const Source *file = load_file(scope, path, evaluate_string_value(scope, path));
    if (!file || !memchr(file->text, '\0', file->length))
        return file ? file->text : NULL;
    add_advice(complain(scope, E_FILE, path->span, "`%s` holds a NUL byte, so it is not a script in UTF-8",
                        file->name),
               "start a program with `run`; `file` embeds any data");
    return NULL;
}

void apply_script(const Scope *scope, const Statement *statement, Place *place, const Setting *setting)
{
    const char *text = NULL;
    if (statement->document && statement->arguments.count)
        reject_form(scope, statement, setting->form.usage);
    else
        text = statement->document ? statement->document->text
                                   : read_script(scope, statement->arguments.items[0]);
    if (begin_command(scope, statement, place) && text)
        place->script = runnable_script(scope, text, statement->document);
}

static bool is_safe_name(const char *name)
{
    for (const char *part = name;; part++) {
        size_t length = strcspn(part, "/");
        if (length <= 2 && strspn(part, ".") >= length)
            return false;
        part += length;
        if (!*part)
            return true;
    }
}

/* Folders are kept with the files, under the span of the first file in them. */
static bool reserve_name(const Scope *scope, Draft *draft, Word name)
{
    size_t length = strlen(name.text);
    if (length > 4096) {
        add_advice(complain(scope, E_BAD_VALUE, name.span, "a file's name may hold at most 4096 bytes"),
                   "shorten it");
        return false;
    }
    for (size_t end = 1; end <= length; end++) {
        if (end < length && name.text[end] != '/')
            continue;
        const char *path = arena_strndup(&draft->scratch, name.text, end);
        const Word *earlier = map_get(&draft->file_names, path);
        if (earlier && (end == length || same_text(earlier->text, path))) {
            reject_redeclaration(scope, E_DUPLICATE_NAME, "file", (Word){path, name.span}, earlier->span);
            return false;
        }
        map_put(&draft->scratch, &draft->file_names, path,
                earlier ? earlier : arena_copy(&draft->scratch, &name, sizeof name));
    }
    return true;
}

static bool read_contents(const Scope *scope, const Statement *statement, EmbeddedFile *file)
{
    if (statement->phrase_value) {
        const Source *source =
            load_file(scope, statement->phrase_value, evaluate_string_value(scope, statement->phrase_value));
        file->data = source ? source->text : NULL;
        file->size = source ? source->length : 0;
        return source != NULL;
    }
    const Expr *contents = statement->document ? statement->document : statement->value;
    file->data = value_text(scope, contents->span, evaluate_expr(scope, contents));
    file->size = file->data ? strlen(file->data) : 0;
    return file->data != NULL;
}

void apply_file(const Scope *scope, const Statement *statement, Place *place, const Setting *setting)
{
    bool is_copy = same_text(statement->phrase.text, "from") && statement->phrase_value;
    bool has_contents = statement->phrase.text ? is_copy && !statement->document
                                               : statement->document || statement->key.count == 1;
    if (!has_contents) {
        reject_form(scope, statement, setting->form.usage);
        return;
    }
    const Expr *name = statement->key.count ? statement->key.items[0] : statement->arguments.items[0];
    EmbeddedFile file = {.name = evaluate_string(scope, name), .span = here(scope, statement->header)};
    if (!read_contents(scope, statement, &file) || !file.name)
        return;
    if (!is_safe_name(file.name))
        add_advice(
            complain(scope, E_BAD_VALUE, name->span, "a file's name must stay inside the job's folder"),
            "write a relative path with no `.`, `..` or empty part");
    else if (reserve_name(scope, place->draft, (Word){file.name, here(scope, name->span)}))
        PUSH(scope->evaluator->arena, place->draft->job->files, file);
}

void finish_scripts(const Scope *scope, Draft *draft)
{
    Arena *arena = scope->evaluator->arena;
    unsigned number = 0;
    EACH (item, draft->commands) {
        Place *place = *item;
        if (!place->script)
            continue;
        const char *command;
        do {
            command =
                ++number == 1 ? "{{tmpdir}}/script" : arena_printf(arena, "{{tmpdir}}/script-%u", number);
            place->task.script = strchr(command, '/') + 1;
        } while (map_get(&draft->file_names, place->task.script));
        PUSH(arena, place->task.command, command);
        PUSH(
            arena, draft->job->files,
            (EmbeddedFile){place->task.script, place->script, strlen(place->script), true, place->task.span});
    }
}
