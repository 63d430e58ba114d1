/* YAML documents as JSON values with places. An alias shares both with its anchor, so nothing is copied. */
#include "compiler/import/jobspec/yaml.h"

#include "compiler/base/limits.h"
#include "compiler/import/jobspec/jobspec.h"

/* The building of one document, in a file that check_yaml has passed. */
typedef struct {
    Events *events;
    Arena arena;
    Map anchors;  /* to nodes */
    uint32_t end; /* of what was last read; libyaml ends a block only where the next thing starts */
} Builder;

static Parsed read_node(Builder *builder);

/* False at the end of the list or mapping. */
static bool next_member(Builder *builder)
{
    Events *events = builder->events;
    if (!events_next(events))
        return false;
    if (events->event.type != YAML_SEQUENCE_END_EVENT && events->event.type != YAML_MAPPING_END_EVENT)
        return true;
    if (events->span.end > events->span.start)
        builder->end = events->span.end;
    return false;
}

static void check_tag(const Events *events, const yaml_char_t *tag, const char *usual)
{
    if (tag && !same_text((const char *)tag, usual) && !same_text((const char *)tag, "!"))
        report(events->diagnostics, E_YAML, events->span, "a jobspec has no use for the tag `%s`", tag);
}

static void read_sequence(Builder *builder, Parsed *list)
{
    check_tag(builder->events, builder->events->event.data.sequence_start.tag, YAML_SEQ_TAG);
    list->value = json_owned_by(&builder->arena, json_array());
    while (next_member(builder)) {
        Parsed item = read_node(builder);
        json_array_append(list->value, item.value);
        PUSH(&builder->arena, list->place.members, item.place);
    }
}

/* A key is text however it is spelt: `on` and `1` are names. NULL after an error. */
static const char *read_key(Builder *builder)
{
    const Events *events = builder->events;
    Span span = events->span;
    const char *spelling = events->event.type == YAML_SCALAR_EVENT
                               ? arena_strdup(&builder->arena, (const char *)events->event.data.scalar.value)
                               : NULL;
    Parsed key = read_node(builder);
    if (spelling || json_is_string(key.value))
        return spelling ? spelling : json_string_value(key.value);
    Diagnostic *error = report(events->diagnostics, E_YAML, span, "a key must be a string, not %s",
                               json_kind_phrase(key.value));
    if (span.start && starts_with(events->source->text + span.start - 1, "{{"))
        add_advice(error, "fill in this placeholder; if the braces are meant, put the text in quotes");
    return NULL;
}

static void add_member(Builder *builder, Parsed *object, const char *key, json_t *value, Place place)
{
    json_object_set_nocheck(object->value, key, value);
    PUSH(&builder->arena, object->place.members, place);
}

static void report_repeat(const Builder *builder, const Parsed *object, const char *key, Span span)
{
    Diagnostic *error =
        report(builder->events->diagnostics, E_YAML, span, "the key `%s` is given twice", key);
    Field mapping = {.value = object->value, .place = &object->place};
    if (error)
        add_note_at(error, field_member(&mapping, key).place->key, "it is first given here");
}

static void merge_mapping(Builder *builder, Parsed *object, const Field *other)
{
    if (!json_is_object(other->value)) {
        report(builder->events->diagnostics, E_YAML, other->place->span,
               "`<<` merges a mapping or a list of them, not %s", json_kind_phrase(other->value));
        return;
    }
    EACH_FIELD (member, other)
        if (!json_object_get(object->value, member.key))
            add_member(builder, object, member.key, member.value, *member.place);
}

/* A mapping's own keys beat merged ones, and those of an earlier mapping beat a later one's. */
static void merge(Builder *builder, Parsed *object, const Parsed *merged)
{
    Field whole = {.value = merged->value, .place = &merged->place};
    if (!json_is_array(whole.value))
        merge_mapping(builder, object, &whole);
    else
        EACH_FIELD (other, &whole)
            merge_mapping(builder, object, &other);
}

static bool is_merge_key(const yaml_event_t *event)
{
    return event->type == YAML_SCALAR_EVENT && event->data.scalar.plain_implicit &&
           same_text((const char *)event->data.scalar.value, "<<");
}

static void read_mapping(Builder *builder, Parsed *object)
{
    Events *events = builder->events;
    VECTOR(Parsed) merges = {0};
    check_tag(events, events->event.data.mapping_start.tag, YAML_MAP_TAG);
    object->value = json_owned_by(&builder->arena, json_object());
    while (next_member(builder)) {
        bool merges_value = is_merge_key(&events->event);
        Span key_span = events->span;
        const char *key = read_key(builder);
        events_next(events);
        Parsed member = read_node(builder);
        member.place.key = key_span;
        if (merges_value)
            PUSH(&builder->arena, merges, member);
        else if (key && json_object_get(object->value, key))
            report_repeat(builder, object, key, key_span);
        else if (key)
            add_member(builder, object, key, member.value, member.place);
    }
    /* Of two `<<` in one mapping, PyYAML lets the later win. */
    for (uint32_t i = merges.count; i-- > 0;)
        merge(builder, object, &merges.items[i]);
}

static Parsed read_node(Builder *builder)
{
    Events *events = builder->events;
    Parsed node = {.place.span = events->span};
    builder->end = events->span.end;
    if (events->event.type == YAML_ALIAS_EVENT)
        return *(Parsed *)map_get(&builder->anchors, (const char *)events->event.data.alias.anchor);
    const char *anchor = events_anchor(events, &builder->arena);
    if (events->event.type == YAML_SEQUENCE_START_EVENT) {
        read_sequence(builder, &node);
    } else if (events->event.type == YAML_MAPPING_START_EVENT) {
        read_mapping(builder, &node);
    } else {
        json_t *scalar = read_yaml_scalar(events);
        node.value = scalar ? json_owned_by(&builder->arena, scalar) : json_null();
    }
    node.place.span.end = builder->end;
    if (anchor)
        map_put(&builder->arena, &builder->anchors, anchor, arena_copy(&builder->arena, &node, sizeof node));
    return node;
}

static void read_document(JobspecReader *reader, Events *events)
{
    size_t errors = reader->diagnostics->errors;
    Builder builder = {.events = events};
    Parsed root = read_node(&builder);
    bool is_empty = root.place.span.start == root.place.span.end;
    if (reader->diagnostics->errors == errors && !is_empty)
        import_document(reader, root.value, &root.place);
    arena_free(&builder.arena);
}

Program *import_yaml_jobspecs(const Source *source, Diagnostics *diagnostics)
{
    JobspecReader reader = {.diagnostics = diagnostics};
    if (check_yaml(source, diagnostics)) {
        Events events;
        events_open(&events, source, diagnostics);
        while (diagnostics->errors <= MAX_DIAGNOSTICS && events_next_document(&events))
            read_document(&reader, &events);
        events_close(&events);
    }
    return import_finish(&reader);
}
