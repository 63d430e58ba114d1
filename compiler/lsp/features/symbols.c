/* The outline of a file, and the search for a declaration in the workspace. */
#include <ctype.h>

#include "compiler/lsp/features/handlers.h"

/* The protocol's SymbolKind for each of ours. */
static const int icons[NAMESPACE_COUNT] = {
    [NAMES_VALUES] = 13 /* Variable */,    [NAMES_TEMPLATES] = 12 /* Function */,
    [NAMES_TYPES] = 23 /* Struct */,       [NAMES_SUBSYSTEMS] = 3 /* Namespace */,
    [NAMES_JOBS] = 5 /* Class */,          [NAMES_LABELS] = 8 /* Field */,
    [NAMES_RESERVATIONS] = 24 /* Event */, [NAMES_CLUSTERS] = 19 /* Object */,
};

typedef struct {
    const Symbol *symbol;
    int parent; /* its position in the outline, or -1 */
} Heading;

typedef VECTOR(Heading) Outline;

static Span whole_span(const Symbol *symbol)
{
    return symbol->parameter ? symbol->parameter->span : symbol->statement->span;
}

static Outline outline_of(Arena *arena, Analysis *analysis)
{
    Outline outline = {0};
    EACH (occurrence, *occurrences_of(analysis)) {
        /* The protocol forbids a name of blanks alone, which a label in quotes may be. */
        if (!occurrence->declares || !occurrence->symbol->name[strspn(occurrence->symbol->name, " \t\n")])
            continue;
        int parent = (int)outline.count - 1;
        while (parent >= 0 && whole_span(outline.items[parent].symbol).end < occurrence->span.end)
            parent = outline.items[parent].parent;
        PUSH(arena, outline, (Heading){occurrence->symbol, parent});
    }
    return outline;
}

static json_t *named_json(const Symbol *symbol)
{
    return json_pack("{sosi}", "name", json_string_nocheck(symbol->name), "kind", icons[symbol->kind]);
}

static json_t *flat_json(const Request *request, const Outline *outline, const Heading *heading, Span span)
{
    json_t *object = named_json(heading->symbol);
    json_put(object, "location", location_json(request, span));
    if (heading->parent >= 0)
        json_put_text(object, "containerName", outline->items[heading->parent].symbol->name);
    return object;
}

static json_t *nested_json(const Request *request, const Symbol *symbol)
{
    json_t *object = named_json(symbol);
    if (!symbol->parameter)
        json_put_text(object, "detail", symbol->statement->head.text);
    json_put(object, "range", range_json(request->client, whole_span(symbol)));
    json_put(object, "selectionRange", range_json(request->client, symbol->span));
    json_put(object, "children", json_array());
    return object;
}

json_t *handle_document_symbols(Request *request)
{
    Outline outline = outline_of(request->arena, request->analysis);
    json_t *top = json_array(), **children = arena_alloc(request->arena, outline.count * sizeof(json_t *));
    EACH (heading, outline) {
        if (!request->client->nested_symbols) {
            json_array_append_new(top, flat_json(request, &outline, heading, whole_span(heading->symbol)));
            continue;
        }
        json_t *object = nested_json(request, heading->symbol);
        children[heading - outline.items] = json_object_get(object, "children");
        json_array_append_new(heading->parent < 0 ? top : children[heading->parent], object);
    }
    return top;
}

/* The query's letters in order, in either case; the editor ranks what is left. */
static bool matches(const char *query, const char *name)
{
    for (; *query && *name; name++)
        query += tolower((unsigned char)*query) == tolower((unsigned char)*name);
    return !*query;
}

static void add_matches(Request *request, Analysis *analysis, void *found)
{
    const char *query = json_string_value(json_object_get(request->params, "query"));
    Outline outline = outline_of(request->arena, analysis);
    EACH (heading, outline) {
        bool is_local = heading->symbol->kind == NAMES_VALUES && heading->parent >= 0;
        if (!is_local && matches(query, heading->symbol->name))
            json_array_append_new(found, flat_json(request, &outline, heading, heading->symbol->span));
    }
}

json_t *handle_workspace_symbols(Request *request)
{
    if (!json_string_value(json_object_get(request->params, "query")))
        return request_fail(request, INVALID_PARAMS, "`query` must be a string");
    json_t *found = json_array();
    each_workspace_file(request, add_matches, found);
    return found;
}
