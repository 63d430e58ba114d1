/* Finds what is under the cursor, and describes it if it is a declared name. */
#include "compiler/lsp/features/hover.h"

#include "compiler/eval/values/observed.h"
#include "compiler/lsp/features/handlers.h"

enum { SHOWN_BYTES = 400 };

static void show_declaration(Hover *hover, const Symbol *symbol)
{
    const Statement *statement = symbol->statement;
    if (!statement) {
        hover_code(hover, symbol->name);
        return;
    }
    bool has_short_body = symbol->kind == NAMES_TYPES || symbol->kind == NAMES_SUBSYSTEMS;
    Span span = has_short_body ? statement->span : statement->header;
    size_t length = span.end - span.start;
    const char *text = span_source(span)->text + span.start;
    size_t shown = utf8_valid_prefix(text, length < SHOWN_BYTES ? length : SHOWN_BYTES);
    hover_code(hover, arena_printf(hover->arena, "%.*s%s", (int)shown, text, shown < length ? " ..." : ""));
}

static void show_observed(Hover *hover, const Symbol *symbol)
{
    const Insight *insight = &hover->analysis->insight;
    const ObservedValues *observed = observed_values(insight, symbol->span);
    if (!observed)
        return;
    bool sampled = insight->sampled && observed->is_expanded && !observed->has_more;
    if (observed->values.count > 1 || sampled)
        hover_say(hover, "Values, by job or call%s:", sample_caveat(sampled));
    Text lines = {0};
    EACH (value, observed->values)
        text_printf(&lines, "%s%s = %s", lines.length ? "\n" : "", symbol->name, *value);
    text_add(&lines, observed->has_more ? "\n# and others" : "");
    hover_code(hover, text_finish(&lines, hover->arena));
}

/* A name may be declared in each branch of an `if`. */
static void show_values(Hover *hover, Symbol *symbol)
{
    show_observed(hover, symbol);
    const Occurrences *occurrences = occurrences_of(hover->analysis);
    EACH (other, *occurrences)
        if (other->declares && other->symbol && other->symbol != symbol &&
            symbol_leader(other->symbol) == symbol_leader(symbol))
            show_observed(hover, other->symbol);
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
        symbol->kind == NAMES_TYPES && site && site->statement->span.start == occurrence->span.start;
    show_declaration(hover, symbol);
    if (symbol->kind == NAMES_LABELS && span_source(symbol->span) == hover->analysis->source)
        site = site_before(sites, symbol->span.start);
    if (symbol->kind == NAMES_VALUES)
        show_values(hover, symbol);
    else if (symbol->kind == NAMES_JOBS || symbol->kind == NAMES_RESERVATIONS)
        show_jobs(hover, symbol);
    else if (is_resource || (symbol->kind == NAMES_LABELS && site && site->statement == symbol->statement))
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
    return json_pack("{s{ssso}so}", "contents", "kind", hover.markdown ? "markdown" : "plaintext", "value",
                     json_string_nocheck(text_finish(&hover.text, request->arena)), "range",
                     range_json(request->client, span));
}
