/*
 * Renaming. To know that it is safe, each program that it touches is resolved again with the new spelling:
 * every name must still mean what it did.
 */
#include "compiler/lsp/features/handlers.h"
#include "compiler/lsp/workspace/state.h"
#include "compiler/syntax/parse.h"
#include "grammar/parser.h"

static const char builtin_refusal[] = "`%s` belongs to the standard library, so it cannot be renamed";

/* NULL, with the request failed, if there is nothing to rename. */
static const Occurrence *find_renamable(Request *request)
{
    const Occurrence *found = occurrence_at(request->analysis, request->offset);
    const char *name = found ? span_text(request->arena, found->span) : NULL;
    if (!found)
        request_fail(request, REQUEST_FAILED, "there is no name here that a program declares");
    else if (found->kind == NAMES_MODULES || found->kind == NAMES_FILES)
        request_fail(request, REQUEST_FAILED, "`%s` is a file or a module, which cannot be renamed from here",
                     name);
    else if (!found->symbol)
        request_fail(request, REQUEST_FAILED, "`%s` is not declared in this file or one that it uses", name);
    else if (found->symbol->tree->source->builtin ||
             is_library_file(request->arena, request->analysis->source->name))
        request_fail(request, REQUEST_FAILED, builtin_refusal, name);
    else
        return found;
    return NULL;
}

json_t *handle_prepare_rename(Request *request)
{
    const Occurrence *found = find_renamable(request);
    return found ? range_json(request->client, found->span) : NULL;
}

/* The kind of token that the word is after `before`, or 0 if it is not one token. */
static int token_kind(Arena *arena, const char *before, const char *word)
{
    const char *text = arena_printf(arena, "%s%s", before, word);
    const Source *source = source_new(arena, "name", text, strlen(text));
    const SyntaxTree *tree = parse(source, &(Diagnostics){.arena = arena});
    EACH (token, tree->tokens)
        if (*word && token->start == strlen(before) && token->end == source->length)
            return token->kind;
    return 0;
}

static bool check_name(Request *request, Namespace kind, const char *name)
{
    int within = token_kind(request->arena, "word ", name);
    bool is_kept = token_is_keyword(token_kind(request->arena, "", name)) ||
                   (kind == NAMES_TYPES && is_declaration_word(name));
    if (token_is_keyword(within))
        request_fail(request, REQUEST_FAILED, "`%s` is a reserved word", name);
    else if (within != TOKEN_NAME)
        request_fail(request, REQUEST_FAILED,
                     "`%s` is not a name: use letters, digits and `_`, with no digit first and a `-` only "
                     "before a letter",
                     name);
    else if (is_kept && (kind == NAMES_TYPES || kind == NAMES_TEMPLATES))
        request_fail(request, REQUEST_FAILED,
                     "`%s` is a reserved word at the start of a statement, where a %s stands", name,
                     kind == NAMES_TYPES ? "type" : "template");
    else
        return true;
    return false;
}

typedef struct {
    Respelling respelling;
    const char *refusal;
} Trial;

static const char *describe_place(Arena *arena, Span span)
{
    const Source *source = span_source(span);
    return arena_printf(arena, "%s:%u", basename(source->name), source_position(source, span.start).line);
}

static Span meaning(const Occurrence *occurrence)
{
    return occurrence->symbol ? symbol_leader(occurrence->symbol)->span : (Span){0};
}

static bool same_start(Span a, Span b)
{
    return a.origin == b.origin && a.start == b.start;
}

/* The first of `these` that means something else among `those`, or is no name there. */
static const Occurrence *first_change(const Occurrences *these, const Occurrences *those)
{
    EACH (one, *these) {
        const Occurrence *other = occurrence_in(those, one->span.start);
        if (!other || !same_start(other->span, one->span) || !same_start(meaning(other), meaning(one)))
            return one;
    }
    return NULL;
}

static const char *find_collision(Arena *arena, const IndexedFile *before, const IndexedFile *after,
                                  const Respelling *respelling)
{
    const Occurrence *changed = first_change(&after->occurrences, &before->occurrences);
    changed = changed ? changed : first_change(&before->occurrences, &after->occurrences);
    if (!changed)
        return NULL;
    const char *place = describe_place(arena, changed->span);
    if (!changed->declares)
        return arena_printf(arena, "the name `%s` would change what `%s` means at %s", respelling->new_name,
                            span_text(arena, changed->span), place);
    bool is_renamed = map_get(respelling->places, place_key(arena, changed->span)) != NULL;
    return arena_printf(arena, "`%s` is already declared at %s", respelling->new_name,
                        is_renamed ? describe_place(arena, meaning(changed)) : place);
}

/* What a name means in a statement that does not parse cannot be told. */
static const char *find_unread_use(Arena *arena, const IndexedFile *file, const char *name)
{
    const Source *source = file->tree->source;
    for (uint32_t i = 0; file->unread.count && i < file->tree->tokens.count; i++) {
        Token token = file->tree->tokens.items[i];
        if (token.kind != TOKEN_NAME || token.end - token.start != strlen(name) ||
            !starts_with(source->text + token.start, name) || occurrence_in(&file->occurrences, token.start))
            continue;
        EACH (unread, file->unread)
            if (unread->start <= token.start && token.end <= unread->end)
                return arena_printf(arena,
                                    "`%s` stands in a statement with a syntax error at %s; fix that first",
                                    name, describe_place(arena, source_span(source, token.start, token.end)));
    }
    return NULL;
}

static bool is_touched(Arena *scratch, const Index *index, const Respelling *respelling)
{
    EACH (entry, index->files.entries)
        EACH (each, ((IndexedFile *)entry->value)->occurrences)
            if (each->symbol && same_text(each->symbol->name, respelling->old_name) &&
                map_get(respelling->places, place_key(scratch, each->span)))
                return true;
    return false;
}

static void try_rename(Request *request, Analysis *analysis, void *context)
{
    Trial *trial = context;
    Arena scratch = {0};
    const Index *before = index_of(analysis);
    if (!trial->refusal && is_touched(&scratch, before, &trial->respelling)) {
        const Index *after = index_respelled(&scratch, analysis, &trial->respelling);
        if (before->is_partial)
            trial->refusal = "the program is too large to find every use of the name";
        EACH (entry, before->files.entries) {
            if (!trial->refusal)
                trial->refusal = find_unread_use(request->arena, entry->value, trial->respelling.old_name);
            if (!trial->refusal)
                trial->refusal = find_collision(request->arena, entry->value,
                                                map_get(&after->files, entry->key), &trial->respelling);
        }
    }
    arena_free(&scratch);
}

static json_t *workspace_edit(const Mentions *mentions, const char *new_name)
{
    json_t *changes = json_object();
    EACH (entry, mentions->places.entries) {
        const json_t *location = ((const Mention *)entry->value)->location;
        add_to_list(changes, json_string_value(json_object_get(location, "uri")),
                    json_pack("{sOss}", "range", json_object_get(location, "range"), "newText", new_name));
    }
    return json_pack("{so}", "changes", changes);
}

json_t *handle_rename(Request *request)
{
    const char *new_name = json_string_value(request_param(request, "newName"));
    if (!new_name)
        return request_fail(request, INVALID_PARAMS, "`newName` must be a string");
    const Occurrence *found = find_renamable(request);
    if (!found || !check_name(request, found->kind, new_name))
        return NULL;
    Mentions mentions = find_mentions(request, found);
    if (mentions.is_builtin)
        return request_fail(request, REQUEST_FAILED, builtin_refusal, mentions.name);
    Trial trial = {.respelling = {mentions.name, new_name, &mentions.places}};
    try_rename(request, request->analysis, &trial);
    if (!trial.refusal)
        each_workspace_file(request, try_rename, &trial);
    if (trial.refusal)
        return request_fail(request, REQUEST_FAILED, "%s", trial.refusal);
    return workspace_edit(&mentions, new_name);
}
