#include "compiler/eval/sighting.h"

#include <inttypes.h>

enum { BUCKETS = 1021, KEPT_VALUES = 8, SHOWN_WEIGHT = 64, SHOWN_BYTES = 200 };

static Sighting *find(const Insight *insight, Span name)
{
    Sighting *sighting = insight->sightings ? insight->sightings[name.start % BUCKETS] : NULL;
    while (sighting &&
           (sighting->name.start != name.start || span_source(sighting->name) != span_source(name)))
        sighting = sighting->next;
    return sighting;
}

const Sighting *sighting_of(const Insight *insight, Span name)
{
    return find(insight, name);
}

static void add_briefly(Text *text, Value value)
{
    if (value.kind == VALUE_STRING) {
        char start[SHOWN_BYTES + 8] = {0};
        memcpy(start, value.string, utf8_valid_prefix(value.string, strnlen(value.string, SHOWN_BYTES + 4)));
        text_add_quoted(text, start);
    } else if (value_weight(value) <= SHOWN_WEIGHT) {
        text_add_literal(text, value);
    } else if (value.kind == VALUE_LIST) {
        text_printf(text, "a list of %" PRIu32, value.list->count);
    } else {
        text_add(text, value_phrase(value));
    }
    if (text->length > SHOWN_BYTES) {
        text_truncate(text, utf8_valid_prefix(text->data, SHOWN_BYTES));
        text_add(text, "...");
    }
}

void sighting_add(Arena *arena, Insight *insight, Span name, Value value, bool is_expanded)
{
    if (value.kind == VALUE_ERROR)
        return;
    if (!insight->sightings)
        insight->sightings = arena_alloc(arena, BUCKETS * sizeof(Sighting *));
    Sighting *sighting = find(insight, name), **bucket = &insight->sightings[name.start % BUCKETS];
    if (!sighting)
        sighting = *bucket = arena_copy(arena, &(Sighting){.name = name, .next = *bucket}, sizeof(Sighting));
    sighting->is_expanded |= is_expanded;
    if (sighting->has_more)
        return;
    Text text = {0};
    add_briefly(&text, value);
    if (!strings_contain(&sighting->values, text_string(&text))) {
        sighting->has_more = sighting->values.count == KEPT_VALUES;
        if (!sighting->has_more)
            PUSH(arena, sighting->values, arena_strdup(arena, text_string(&text)));
    }
    text_free(&text);
}
