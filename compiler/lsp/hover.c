/* Finds what is under the cursor, and describes it if it is a declared name. */
#include "compiler/lsp/hover.h"

#include "compiler/eval/sighting.h"
#include "compiler/lsp/handlers.h"
#include "compiler/lsp/names.h"

enum { SHOWN_BYTES = 400 };

static void show_declaration(Hover *hover, const Symbol *symbol)
{
    const Statement *statement = symbol->statement;
    if (!statement) {
        hover_code(hover, symbol->name);
        return;
    }
    bool has_short_body = symbol->kind == SYMBOL_TYPE || symbol->kind == SYMBOL_SUBSYSTEM;
    Span span = has_short_body ? statement->span : statement->header;
    size_t length = span.end - span.start;
    const char *text = span_source(span)->text + span.start;
    size_t shown = utf8_valid_prefix(text, length < SHOWN_BYTES ? length : SHOWN_BYTES);
    hover_code(hover, arena_printf(hover->arena, "%.*s%s", (int)shown, text, shown < length ? " ..." : ""));
}

static void show_sighting(Hover *hover, const Symbol *symbol)
{
    const Insight *insight = &hover->analysis->insight;
    const Sighting *sighting = sighting_of(insight, symbol->span);
    if (!sighting)
        return;
    bool sampled = insight->sampled && sighting->is_expanded && !sighting->has_more;
    if (sighting->values.count > 1 || sampled)
        hover_say(hover, "Values, by job or call%s:", sample_caveat(sampled));
    Text lines = {0};
    EACH (value, sighting->values)
        text_printf(&lines, "%s%s = %s", lines.length ? "\n" : "", symbol->name, *value);
    text_add(&lines, sighting->has_more ? "\n# and others" : "");
    hover_code(hover, text_finish(&lines, hover->arena));
}

/* A name may be declared in each branch of an `if`. */
static void show_values(Hover *hover, Symbol *symbol)
{
    show_sighting(hover, symbol);
    const Occurrences *occurrences = occurrences_of(hover->analysis);
    EACH (other, *occurrences)
        if (other->declares && other->symbol && other->symbol != symbol &&
            symbol_leader(other->symbol) == symbol_leader(symbol))
            show_sighting(hover, other->symbol);
}

static void show_jobs(Hover *hover, const Symbol *symbol)
{
    Jobs all = all_jobs(hover->arena, hover->analysis->program), named = {0};
    EACH (job, all)
        if (span_source((*job)->span) == span_source(symbol->span) &&
            (*job)->span.start == symbol->span.start)
            PUSH(hover->arena, named, *job);
    hover_jobs(hover, &named);
}

static void hover_name(Hover *hover, const Sites *sites, const Occurrence *occurrence)
{
    Symbol *symbol = occurrence->symbol;
    const Site *site = site_before(sites, occurrence->span.start);
    bool is_resource =
        symbol->kind == SYMBOL_TYPE && site && site->statement->span.start == occurrence->span.start;
    show_declaration(hover, symbol);
    if (symbol->kind == SYMBOL_LABEL && span_source(symbol->span) == hover->analysis->source)
        site = site_before(sites, symbol->span.start);
    if (symbol->kind == SYMBOL_VALUE)
        show_values(hover, symbol);
    else if (symbol->kind == SYMBOL_JOB || symbol->kind == SYMBOL_RESERVATION)
        show_jobs(hover, symbol);
    else if (is_resource || (symbol->kind == SYMBOL_LABEL && site && site->statement == symbol->statement))
        hover_resource(hover, site);
    const char *doc = symbol_doc(hover->arena, symbol);
    if (doc && symbol->tree->source->builtin)
        hover_markdown(hover, doc);
    else if (doc)
        hover_say(hover, "%s", doc);
}

/* The one that holds the offset, or else one that ends there. */
static const Token *token_at(const SyntaxTree *tree, uint32_t offset, bool ending)
{
    EACH (token, tree->tokens)
        if (token->start < token->end &&
            (ending ? token->end == offset : token->start <= offset && offset < token->end))
            return token;
    return NULL;
}

json_t *handle_hover(Request *request)
{
    Analysis *analysis = request->analysis;
    Hover hover = {request->arena, analysis, request->client->markdown_hover, {0}};
    Sites sites = sites_of(request->arena, analysis);
    const Occurrence *occurrence = occurrence_at(analysis, request->offset);
    Span span = occurrence ? occurrence->span : (Span){0};
    if (occurrence && occurrence->symbol)
        hover_name(&hover, &sites, occurrence);
    for (int ending = 0; ending <= 1 && !occurrence && !hover.text.length; ending++) {
        const Token *token = token_at(analysis->tree, request->offset, ending);
        const Site *site = token ? site_before(&sites, token->start) : NULL;
        if (site) {
            span = source_span(analysis->source, token->start, token->end);
            hover_token(&hover, site, token);
        }
    }
    if (!hover.text.length)
        return NULL;
    json_t *result = json_object(), *contents = json_section(result, "contents");
    json_put_text(contents, "kind", hover.markdown ? "markdown" : "plaintext");
    json_put_text(contents, "value", text_finish(&hover.text, request->arena));
    json_put(result, "range", range_json(request->client, span));
    return result;
}
