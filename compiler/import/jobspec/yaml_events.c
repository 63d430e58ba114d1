/* YAML as a stream of events, and a first pass over them that builds nothing but measures what would be. */
#include "compiler/base/limits.h"
#include "compiler/import/jobspec/yaml.h"
#include "compiler/syntax/encoding.h"

enum {
    /* A level of resources takes two of YAML's. The reader of jobspecs holds each part to MAX_NESTING. */
    MAX_DEPTH = 4 * MAX_NESTING,
    MAX_ALIASED_MIB = 256,
};

void events_open(Events *events, const Source *source, Diagnostics *diagnostics)
{
    size_t start = source_start(source);
    *events = (Events){.source = source, .diagnostics = diagnostics, .offset = start};
    must_have_memory(yaml_parser_initialize(&events->parser));
    yaml_parser_set_encoding(&events->parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&events->parser, (const unsigned char *)source->text + start,
                                 source->length - start);
}

void events_close(Events *events)
{
    yaml_event_delete(&events->event);
    yaml_parser_delete(&events->parser);
}

/* Each mark is near the one before, so counting from there is linear over the file. */
static size_t offset_of(Events *events, yaml_mark_t mark)
{
    for (; events->characters < mark.index && events->offset < events->source->length; events->characters++)
        do
            events->offset++;
        while (utf8_is_continuation(events->source->text[events->offset]));
    for (; events->characters > mark.index; events->characters--)
        do
            events->offset--;
        while (events->offset && utf8_is_continuation(events->source->text[events->offset]));
    return events->offset;
}

static Span character_at(const Source *source, size_t offset)
{
    uint32_t code_point;
    size_t rest = source->length - offset;
    return source_span(source, offset,
                       offset + (rest ? utf8_decode(source->text + offset, rest, &code_point) : 0));
}

/* A key with a no-break space after it is no key, which libyaml notices up to a line or two later. */
static void advise_on_blanks(Diagnostic *error, const Source *source, size_t fault)
{
    uint32_t line = source_position(source, (uint32_t)fault).line;
    Span near = span_join(source_line(source, line > 2 ? line - 2 : 1), source_line(source, line));
    const char *odd = memmem(source->text + near.start, near.end - near.start, ":\xC2\xA0", 3);
    if (source->text[fault] == '\t')
        add_advice(error, "indent with spaces; YAML allows no tab here");
    else if (odd)
        add_fix(error, character_at(source, (size_t)(odd + 1 - source->text)), " ",
                "write a plain space for this no-break space");
}

static void report_bad_yaml(Events *events)
{
    const yaml_parser_t *parser = &events->parser;
    const Source *source = events->source;
    if (parser->error == YAML_MEMORY_ERROR)
        out_of_memory();
    size_t fault = parser->error == YAML_READER_ERROR ? source_start(source) + parser->problem_offset
                                                      : offset_of(events, parser->problem_mark);
    Diagnostic *error = report(events->diagnostics, E_YAML, character_at(source, fault),
                               "this is not YAML: %s", parser->problem);
    if (parser->context && parser->context_mark.index != parser->problem_mark.index)
        add_note_at(error, character_at(source, offset_of(events, parser->context_mark)),
                    "%s that starts here", parser->context);
    advise_on_blanks(error, source, fault);
}

bool events_next(Events *events)
{
    yaml_event_delete(&events->event);
    if (!yaml_parser_parse(&events->parser, &events->event)) {
        report_bad_yaml(events);
        return false;
    }
    size_t start = offset_of(events, events->event.start_mark);
    events->span = source_span(events->source, start, offset_of(events, events->event.end_mark));
    return true;
}

bool events_next_document(Events *events)
{
    while (events_next(events) && events->event.type != YAML_STREAM_END_EVENT)
        if (events->event.type == YAML_DOCUMENT_START_EVENT)
            return events_next(events);
    return false;
}

const char *events_anchor(const Events *events, Arena *arena)
{
    const yaml_event_t *event = &events->event;
    const yaml_char_t *anchor = event->type == YAML_SCALAR_EVENT           ? event->data.scalar.anchor
                                : event->type == YAML_SEQUENCE_START_EVENT ? event->data.sequence_start.anchor
                                : event->type == YAML_MAPPING_START_EVENT  ? event->data.mapping_start.anchor
                                                                           : NULL;
    return anchor ? arena_strdup(arena, (const char *)anchor) : NULL;
}

/* Of a node, with its aliases expanded. */
typedef struct {
    uint64_t nodes, bytes;
    int height;
} Size;

typedef struct {
    Events events;
    Arena scratch;
    Map anchors;  /* of this document, to sizes */
    Size aliased; /* in the whole file */
} Survey;

static bool is_shallow(const Events *events, int depth)
{
    if (depth > MAX_DEPTH)
        report(events->diagnostics, E_LIMIT, events->span, "this nests deeper than the limit of %d",
               MAX_NESTING);
    return depth <= MAX_DEPTH;
}

static bool measure_alias(Survey *survey, int depth, Size *size)
{
    const Events *events = &survey->events;
    const char *name = (const char *)events->event.data.alias.anchor;
    const Size *anchored = map_get(&survey->anchors, name);
    if (!anchored) {
        add_advice(report(events->diagnostics, E_YAML, events->span,
                          "`*%s` names no value that ends before it in this document", name),
                   "mark an earlier value with `&%s`, or put this text in quotes", name);
        return false;
    }
    *size = *anchored;
    survey->aliased.nodes += size->nodes;
    survey->aliased.bytes += size->bytes;
    if (survey->aliased.nodes > MAX_MEMBERS)
        report(events->diagnostics, E_LIMIT, events->span,
               "the aliases expand to more than the limit of %d (2^24) nodes", MAX_MEMBERS);
    else if (survey->aliased.bytes >> 20 >= MAX_ALIASED_MIB)
        report(events->diagnostics, E_LIMIT, events->span,
               "the aliases expand to more than the limit of %d MiB of text", MAX_ALIASED_MIB);
    else
        return is_shallow(events, depth + size->height);
    return false;
}

static bool measure(Survey *survey, int depth, Size *size);

static bool measure_members(Survey *survey, int depth, Size *size)
{
    Events *events = &survey->events;
    while (events_next(events)) {
        if (events->event.type == YAML_SEQUENCE_END_EVENT || events->event.type == YAML_MAPPING_END_EVENT)
            return true;
        Size member;
        if (!measure(survey, depth + 1, &member))
            return false;
        size->nodes += member.nodes;
        size->bytes += member.bytes;
        size->height = member.height < size->height ? size->height : member.height + 1;
    }
    return false;
}

static bool measure(Survey *survey, int depth, Size *size)
{
    const Events *events = &survey->events;
    if (events->event.type == YAML_ALIAS_EVENT)
        return measure_alias(survey, depth, size);
    const char *anchor = events_anchor(events, &survey->scratch);
    *size = (Size){.nodes = 1};
    if (events->event.type == YAML_SCALAR_EVENT)
        size->bytes = events->event.data.scalar.length;
    else if (!is_shallow(events, depth) || !measure_members(survey, depth, size))
        return false;
    if (anchor)
        map_put(&survey->scratch, &survey->anchors, anchor, arena_copy(&survey->scratch, size, sizeof *size));
    return true;
}

bool check_yaml(const Source *source, Diagnostics *diagnostics)
{
    /* A stream of jobspecs may be longer than a program. libyaml finds its bad bytes, with less advice. */
    if (source->length <= MAX_TEXT_BYTES && !check_encoding(source, diagnostics))
        return false;
    Survey survey = {0};
    events_open(&survey.events, source, diagnostics);
    while (events_next_document(&survey.events) && measure(&survey, 0, &(Size){0}))
        survey.anchors = (Map){0};
    bool is_sound = survey.events.event.type == YAML_STREAM_END_EVENT;
    events_close(&survey.events);
    arena_free(&survey.scratch);
    return is_sound;
}
