/* What an editor may fold. It is read from the tokens, so a statement with a mistake folds too. */
#include "compiler/lsp/features/handlers.h"
#include "grammar/parser.h"

typedef struct {
    uint32_t first, last;
    const char *kind;
} Fold;

typedef struct {
    Arena *arena;
    const Source *source;
    Fold *by_line; /* the longest that starts there */
    Tokens open;
    Fold comments, uses; /* the runs of lines that may still grow; none if `kind` is NULL */
} Folder;

static uint32_t line_of(const Folder *folder, uint32_t offset)
{
    uint32_t start;
    return source_editor_line(folder->source, offset, &start);
}

static bool starts_line(const Folder *folder, uint32_t offset)
{
    while (offset && (folder->source->text[offset - 1] == ' ' || folder->source->text[offset - 1] == '\t'))
        offset--;
    return offset <= source_start(folder->source) || folder->source->text[offset - 1] == '\n';
}

static void add_fold(Folder *folder, Fold fold)
{
    if (fold.first < fold.last && fold.last > folder->by_line[fold.first].last)
        folder->by_line[fold.first] = fold;
}

static void extend_run(Folder *folder, Fold *run, const Token *token, const char *kind)
{
    if (!starts_line(folder, token->start))
        return;
    uint32_t line = line_of(folder, token->start);
    if (!run->kind || line != run->last + 1) {
        add_fold(folder, *run);
        *run = (Fold){line, .kind = kind};
    }
    run->last = line;
}

/* A line that starts with the closer stays in sight. */
static void close_pair(Folder *folder, const Token *closer)
{
    Tokens *open = &folder->open;
    bool is_brace = closer->kind == TOKEN_BRACE_CLOSE;
    while (is_brace && open->count && open->items[open->count - 1].kind != TOKEN_BRACE_OPEN)
        open->count--;
    if (!open->count || (open->items[open->count - 1].kind == TOKEN_BRACE_OPEN) != is_brace)
        return;
    uint32_t first = line_of(folder, open->items[--open->count].start), last = line_of(folder, closer->start);
    if (first < last)
        add_fold(folder, (Fold){first, .last = last - starts_line(folder, closer->start)});
}

static void fold_token(Folder *folder, const Token *token)
{
    switch (token->kind) {
    case TOKEN_BRACE_OPEN:
    case TOKEN_BRACKET_OPEN:
    case TOKEN_PAREN_OPEN:
    case TOKEN_CALL_OPEN:
    case TOKEN_INSERT_OPEN:
        PUSH(folder->arena, folder->open, *token);
        break;
    case TOKEN_BRACE_CLOSE:
    case TOKEN_BRACKET_CLOSE:
    case TOKEN_PAREN_CLOSE:
        close_pair(folder, token);
        break;
    case TOKEN_HEREDOC_BODY:
        if (token->start < token->end && line_of(folder, token->start))
            add_fold(folder,
                     (Fold){line_of(folder, token->start) - 1, .last = line_of(folder, token->end - 1) - 1});
        break;
    case TOKEN_COMMENT:
        extend_run(folder, &folder->comments, token, "comment");
        break;
    case TOKEN_USE:
        extend_run(folder, &folder->uses, token, "imports");
        break;
    default:
        break;
    }
}

json_t *handle_folding(Request *request)
{
    Folder folder = {.arena = request->arena, .source = request->analysis->source};
    uint32_t lines = line_of(&folder, folder.source->length) + 1;
    folder.by_line = arena_alloc(folder.arena, lines * sizeof(Fold));
    EACH (token, request->analysis->tree->tokens)
        fold_token(&folder, token);
    add_fold(&folder, folder.comments);
    add_fold(&folder, folder.uses);
    json_t *ranges = json_array();
    for (const Fold *fold = folder.by_line; fold < folder.by_line + lines; fold++)
        if (fold->last)
            json_array_append_new(ranges, json_pack("{sisiss*}", "startLine", (int)fold->first, "endLine",
                                                    (int)fold->last, "kind", fold->kind));
    return ranges;
}
