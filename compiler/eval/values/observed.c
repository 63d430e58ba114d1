#include "compiler/eval/values/observed.h"

#include <inttypes.h>

#include "compiler/eval/values/record.h"

enum { BUCKETS = 1021, KEPT_VALUES = 8, SHOWN_WEIGHT = 64, SHOWN_BYTES = 200 };

ObservedValues *observed_values(const Insight *insight, Span name)
{
    ObservedValues *observed = insight->observed ? insight->observed[name.start % BUCKETS] : NULL;
    while (observed &&
           (observed->name.start != name.start || span_source(observed->name) != span_source(name)))
        observed = observed->next;
    return observed;
}

static void add_briefly(Text *text, Value value)
{
    if (value.kind == VALUE_STRING) {
        char start[SHOWN_BYTES + 8] = {0};
        memcpy(start, value.string, utf8_valid_prefix(value.string, strnlen(value.string, SHOWN_BYTES + 4)));
        text_add_quoted(text, start);
    } else if (value.kind == VALUE_RECORD) {
        text_add_record_briefly(text, value);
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

void observe_value(Arena *arena, Insight *insight, Span name, Value value, bool is_expanded)
{
    if (value.kind == VALUE_ERROR)
        return;
    if (!insight->observed)
        insight->observed = arena_alloc(arena, BUCKETS * sizeof(ObservedValues *));
    ObservedValues *observed = observed_values(insight, name),
                   **bucket = &insight->observed[name.start % BUCKETS];
    if (!observed)
        observed = *bucket =
            arena_copy(arena, &(ObservedValues){.name = name, .next = *bucket}, sizeof(ObservedValues));
    observed->is_expanded |= is_expanded;
    if (value.kind == VALUE_RECORD)
        observed->columns = value.columns;
    if (observed->has_more)
        return;
    Text text = {0};
    add_briefly(&text, value);
    if (!strings_contain(&observed->values, text_string(&text))) {
        observed->has_more = observed->values.count == KEPT_VALUES;
        if (!observed->has_more)
            PUSH(arena, observed->values, arena_strdup(arena, text_string(&text)));
    }
    text_free(&text);
}
