/* Offers modules and files. */
#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "compiler/eval/stdlib.h"
#include "compiler/lsp/completion/completion.h"
#include "compiler/syntax/doc_comment.h"
#include "compiler/syntax/parse.h"

enum { MOST_FILES = 1000 };

static bool uses_elsewhere(const Context *context, const char *name)
{
    EACH (used, context->module->used)
        if (same_text((*used)->name, name))
            return !same_text(span_text(context->arena, context->word), name);
    return false;
}

void offer_modules(Context *context)
{
    Arena *arena = context->arena;
    if (context->tokens.count > 1)
        context->word.start = context->tokens.items[1].start;
    context->word.end +=
        (uint32_t)strspn(context->source->text + context->word.end, ".abcdefghijklmnopqrstuvwxyz");
    if (memchr(context->source->text + context->word.start, '\n', context->word.end - context->word.start))
        return;
    for (const BuiltinModule *builtin = builtin_modules; builtin->name; builtin++) {
        if (!starts_with(builtin->name, "std.") || uses_elsewhere(context, builtin->name))
            continue;
        const SyntaxTree *tree = parse(source_new(arena, builtin->name, builtin->text, builtin->length),
                                       &(Diagnostics){.arena = arena});
        const char *doc = doc_comment_of_file(arena, tree);
        offer(context, (Item){builtin->name, ITEM_MODULE, first_line(arena, doc), .doc = doc});
    }
}

/* Whether the name can stand in any string as it is. */
static bool is_plain(const char *name)
{
    size_t length = strlen(name);
    return utf8_valid_prefix(name, length) == length && !strpbrk(name, "\"'\\\r\n");
}

static void offer_file(Context *context, const char *folder, const char *name, const char *ending)
{
    const char *path = arena_printf(context->arena, "%s/%s", folder, name);
    size_t length = strlen(name), ending_length = strlen(ending);
    struct stat file, own;
    if (stat(path, &file) != 0 ||
        (stat(context->source->name, &own) == 0 && own.st_dev == file.st_dev && own.st_ino == file.st_ino))
        return;
    if (S_ISDIR(file.st_mode))
        offer(context, (Item){arena_printf(context->arena, "%s/", name), ITEM_FOLDER, .detail = "folder"});
    else if (length >= ending_length && same_text(name + length - ending_length, ending))
        offer(context, (Item){arena_strdup(context->arena, name), ITEM_FILE, .detail = "file"});
}

void offer_files(Context *context, const char *ending)
{
    const char *text = context->source->text;
    uint32_t start = context->word.start, name_start = context->request->offset;
    while (name_start > start && text[name_start - 1] != '/')
        name_start--;
    context->word.start = name_start;
    const char *folder =
        source_relative_path(context->arena, context->source,
                             arena_printf(context->arena, "%.*s.", (int)(name_start - start), text + start));
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    const char *typed =
        arena_strndup(context->arena, text + name_start, context->request->offset - name_start);
    /* Of a vast folder, only some of the names that start as typed. */
    context->is_incomplete = count > MOST_FILES;
    for (int i = 0, looked_at = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (*name != '.' && is_plain(name) && (!context->is_incomplete || starts_with(name, typed)) &&
            looked_at++ < MOST_FILES)
            offer_file(context, folder, name, ending);
        free(entries[i]);
    }
    free((void *)entries);
}
