/* From a name to its declaration, and to its other places in the same file. */
#include "compiler/lsp/features/handlers.h"

enum { HIGHLIGHT_READ = 2, HIGHLIGHT_WRITE = 3 };

/* Whether the two name the same thing. Both are of one analysis. */
static bool same_meaning(const Occurrence *a, const Occurrence *b)
{
    if (!a->symbol || !b->symbol)
        return a == b;
    if (a->kind == NAMES_FILES && b->kind == NAMES_FILES)
        return same_text(a->symbol->name, b->symbol->name);
    return symbol_leader(a->symbol) == symbol_leader(b->symbol);
}

static json_t *file_start(const Request *request, const char *path)
{
    return location_json(request, source_span(source_new(request->arena, path, "", 0), 0, 0));
}

json_t *handle_definition(Request *request)
{
    const Occurrence *wanted = occurrence_at(request->analysis, request->offset);
    if (!wanted || !wanted->symbol)
        return NULL;
    json_t *locations = json_array();
    if (wanted->kind == NAMES_FILES)
        json_array_append_new(locations, file_start(request, wanted->symbol->name));
    else if (wanted->kind == NAMES_MODULES)
        json_array_append_new(locations, location_json(request, wanted->symbol->span));
    EACH (entry, index_of(request->analysis)->files.entries)
        EACH (other, ((IndexedFile *)entry->value)->occurrences)
            if (other->declares && same_meaning(other, wanted))
                json_array_append_new(locations, location_json(request, other->span));
    return locations;
}

json_t *handle_highlight(Request *request)
{
    const Occurrence *wanted = occurrence_at(request->analysis, request->offset);
    if (!wanted)
        return NULL;
    json_t *highlights = json_array();
    EACH (other, *occurrences_of(request->analysis))
        if (same_meaning(other, wanted))
            json_array_append_new(highlights,
                                  json_pack("{sosi}", "range", range_json(request->client, other->span),
                                            "kind", other->declares ? HIGHLIGHT_WRITE : HIGHLIGHT_READ));
    return highlights;
}
