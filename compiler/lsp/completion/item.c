/* Completion items as the protocol writes them. */
#include "compiler/lsp/completion/completion.h"

json_t *documentation_json(const Client *client, const char *doc)
{
    if (!doc)
        return NULL;
    return client->markdown_completion ? json_pack("{ssss}", "kind", "markdown", "value", doc)
                                       : json_string(doc);
}

/* Below the last `use` that ends its line, or else where the compiler's own fix puts it. */
static json_t *use_edits(const Context *context, const char *module)
{
    const Source *source = context->source;
    const SyntaxTree *tree = context->request->analysis->tree;
    uint32_t at = tree->root->statements.count ? place_for_use(tree).start : context->word.start;
    EACH (statement, tree->root->statements) {
        const char *rest = source->text + (*statement)->span.end;
        if ((*statement)->kind != STATEMENT_USE || (*statement)->span.end >= context->word.start ||
            !strchr("#\r\n", rest[strspn(rest, " \t")]))
            continue;
        at = source_line(source, source_position(source, (*statement)->span.end).line + 1).start;
    }
    at = at < context->word.start ? at : context->word.start;
    bool has_returns = source->text[strcspn(source->text, "\r\n")] == '\r';
    const char *line = arena_printf(context->arena, "use %s%s", module, has_returns ? "\r\n" : "\n");
    return json_pack("[o]", edit_json(context->request->client, source_span(source, at, at), line));
}

void offer(Context *context, Item item)
{
    const Client *client = context->request->client;
    Arena *arena = context->arena;
    const char *key = arena_printf(arena, "%d %s", item.kind, item.label);
    if (map_get(&context->labels, key))
        return;
    map_put(arena, &context->labels, key, key);
    /* What follows the word already stands for the rest of the snippet. */
    const char *rest = context->source->text + context->word.end;
    bool is_bare = strchr("\r\n;}#,)]", rest[strspn(rest, " \t")]) != NULL;
    bool is_snippet = item.snippet && client->snippets && is_bare;
    const char *text = is_snippet ? item.snippet : item.text ? item.text : item.label;
    json_t *json = json_pack("{sssi}", "label", item.label, "kind", item.kind);
    json_put_text(json, "detail",
                  item.module ? arena_printf(arena, "%s (use %s)", item.detail, item.module) : item.detail);
    json_put(json, "documentation", documentation_json(client, item.doc));
    json_put_text(json, "sortText", arena_printf(arena, "%06zu", json_array_size(context->items)));
    if (is_snippet)
        json_put(json, "insertTextFormat", json_integer(2));
    json_put(json, "textEdit", edit_json(client, context->word, text));
    if (item.module)
        json_put(json, "additionalTextEdits", use_edits(context, item.module));
    json_array_append_new(context->items, json);
}

static const char *snippet_of(const char *word)
{
    static const char *const snippets[] = {
        "job ${1:name} {\n\t$0\n}", "batch ${1:name} {\n\t$0\n}",   "template ${1:name}($2) {\n\t$0\n}",
        "defaults {\n\t$0\n}",      "cluster ${1:name} {\n\t$0\n}", "reservation ${1:name} {\n\t$0\n}",
        "let ${1:name} = $0",       "param ${1:name} = $0",         "if ${1:condition} {\n\t$0\n}",
        "else {\n\t$0\n}"};
    for (size_t i = 0; i < LENGTH_OF(snippets); i++)
        if (starts_with(snippets[i], word) && snippets[i][strlen(word)] == ' ')
            return snippets[i];
    return NULL;
}

void offer_word(Context *context, const char *name, WordRole role)
{
    const WordDoc *word = word_doc_named(name, role);
    offer(context, (Item){name, ITEM_KEYWORD, first_line(context->arena, word->form), word->doc,
                          .snippet = snippet_of(name)});
}

void offer_words(Context *context, WordRole role)
{
    for (size_t i = 0; word_doc_at(i); i++)
        if (word_doc_at(i)->role == role)
            offer_word(context, word_doc_at(i)->name, role);
}

const char *first_line(Arena *arena, const char *text)
{
    return text ? arena_strndup(arena, text, strcspn(text, "\n")) : NULL;
}
