/*
 * Every place in the workspace that names one thing. Analyses share no symbols, so the search goes by places:
 * where an analysis has a name at a place that was found already, all that mean the same are found too.
 */
#include "compiler/lsp/features/handlers.h"

static const char *file_meant(const Occurrence *occurrence)
{
    const Symbol *symbol = occurrence->symbol;
    if (symbol && symbol->kind == NAMES_MODULES)
        return symbol->tree->source->identity;
    return symbol && symbol->kind == NAMES_FILES ? symbol->name : NULL;
}

static void add_mention(Request *request, Mentions *mentions, const Occurrence *occurrence)
{
    const char *key = place_key(request->arena, occurrence->span);
    bool is_builtin = span_source(occurrence->span)->builtin;
    if (map_get(&mentions->places, key) || (is_builtin && !occurrence->declares))
        return;
    Mention *mention = NEW(request->arena, Mention);
    *mention = (Mention){json_owned_by(request->arena, location_json(request, occurrence->span)),
                         occurrence->declares};
    map_put(request->arena, &mentions->places, key, mention);
    mentions->is_builtin |= is_builtin;
    mentions->found_a_twin |= occurrence->declares;
}

static const char *leader_key(Arena *arena, const Occurrence *occurrence)
{
    return place_key(arena, symbol_leader(occurrence->symbol)->span);
}

static void search(Request *request, Analysis *analysis, void *context)
{
    Mentions *mentions = context;
    Arena scratch = {0};
    VECTOR(const Occurrence *) namesakes = {0};
    EACH (entry, index_of(analysis)->files.entries) {
        EACH (each, ((IndexedFile *)entry->value)->occurrences) {
            const char *file = file_meant(each);
            if (file && same_text(file, mentions->file))
                add_mention(request, mentions, each);
            else if (!file && each->symbol && same_text(each->symbol->name, mentions->name))
                PUSH(&scratch, namesakes, each);
        }
    }
    Map meant = {0};
    EACH (each, namesakes)
        if (map_get(&mentions->places, place_key(&scratch, (*each)->span)))
            map_put(&scratch, &meant, leader_key(&scratch, *each), *each);
    EACH (each, namesakes)
        if (map_get(&meant, leader_key(&scratch, *each)))
            add_mention(request, mentions, *each);
    arena_free(&scratch);
}

Mentions find_mentions(Request *request, const Occurrence *occurrence)
{
    Mentions mentions = {.name = occurrence->symbol ? occurrence->symbol->name
                                                    : span_text(request->arena, occurrence->span),
                         .file = file_meant(occurrence)};
    add_mention(request, &mentions, occurrence);
    search(request, request->analysis, &mentions);
    do {
        mentions.found_a_twin = false;
        each_workspace_file(request, search, &mentions);
    } while (mentions.found_a_twin);
    return mentions;
}

json_t *handle_references(Request *request)
{
    const Occurrence *wanted = occurrence_at(request->analysis, request->offset);
    if (!wanted)
        return NULL;
    const json_t *flag = request_param(request, "context.includeDeclaration");
    Mentions mentions = find_mentions(request, wanted);
    json_t *locations = json_array();
    EACH (entry, mentions.places.entries) {
        const Mention *mention = entry->value;
        if (!mention->declares || json_is_true(flag))
            json_array_append(locations, mention->location);
    }
    return locations;
}
