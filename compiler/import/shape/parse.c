/* The text of a shape as the JSON that it abbreviates. Reading stops at the first error, and leaves values
 * out. */
#include <strings.h>

#include "compiler/base/limits.h"
#include "compiler/import/shape/shape.h"

#define BLANKS " \t\r\n\f\v"

typedef struct {
    const Source *source;
    Diagnostics *diagnostics;
    Arena *arena;
    size_t at;
    int depth;
    size_t slots;
    Span unlabelled; /* the first slot that has no label */
    bool failed;
} Parser;

static char peek(Parser *parser)
{
    parser->at += strspn(parser->source->text + parser->at, BLANKS);
    return parser->source->text[parser->at];
}

static bool take(Parser *parser, char expected)
{
    bool found = !parser->failed && peek(parser) == expected;
    parser->at += found;
    return found;
}

static Span since(const Parser *parser, size_t start)
{
    return source_span(parser->source, start, parser->at);
}

static Diagnostic *fail(Parser *parser, Code code, Span span, const char *message)
{
    bool is_first = !parser->failed;
    parser->failed = true;
    return is_first ? report(parser->diagnostics, code, span, "%s", message) : NULL;
}

static Diagnostic *expected(Parser *parser, const char *what)
{
    uint32_t character;
    const char *next = parser->source->text + parser->at;
    size_t length = *next ? utf8_decode(next, parser->source->length - parser->at, &character) : 0;
    const char *found = length ? arena_printf(parser->arena, "`%.*s`", (int)length, next) : "the shape's end";
    return fail(parser, E_SHAPE, source_span(parser->source, parser->at, parser->at + length),
                arena_printf(parser->arena, "expected %s, but found %s", what, found));
}

/* Moves past the bracket or brace that closes the one at `start`. Returns all from the one to the other. */
static Span close_at(Parser *parser, size_t start, char closer, const char *what)
{
    if (!take(parser, closer))
        add_note_at(expected(parser, what), source_span(parser->source, start, start + 1),
                    "this is still open");
    return since(parser, start);
}

static Parsed parsed(Parser *parser, json_t *value, Span span)
{
    return (Parsed){json_owned_by(parser->arena, value), {.span = span}};
}

/* Into a list, if there is no `key`. */
static void add_member(Parser *parser, Parsed *container, const char *key, Parsed member)
{
    if (parser->failed)
        return;
    if (key && json_object_get(container->value, key)) {
        fail(parser, E_SHAPE, span_source(member.place.key) ? member.place.key : member.place.span,
             arena_printf(parser->arena, "`%s` is given twice", key));
        return;
    }
    if (key)
        json_object_set(container->value, key, member.value);
    else
        json_array_append(container->value, member.value);
    PUSH(parser->arena, container->place.members, member.place);
}

static bool descend(Parser *parser)
{
    peek(parser);
    if (++parser->depth > MAX_NESTING)
        fail(parser, E_LIMIT, since(parser, parser->at),
             arena_printf(parser->arena, "this nests deeper than the limit of %d", MAX_NESTING));
    return !parser->failed;
}

static bool is_quote(char character)
{
    return character == '"' || character == '\'';
}

/* Double quotes are JSON's; single ones are literal. */
static Parsed parse_quoted(Parser *parser)
{
    const char *text = parser->source->text;
    size_t start = parser->at++;
    while (text[parser->at] && text[parser->at] != text[start])
        parser->at += text[start] == '"' && text[parser->at] == '\\' && text[parser->at + 1] ? 2 : 1;
    if (!text[parser->at]) {
        fail(parser, E_SHAPE, source_span(parser->source, start, start + 1), "this quote is never closed");
        return (Parsed){0};
    }
    size_t length = ++parser->at - start;
    json_t *value = text[start] == '"' ? json_loadb(text + start, length, JSON_DECODE_ANY, NULL)
                                       : json_stringn(text + start + 1, length - 2);
    if (!value)
        fail(parser, E_SHAPE, since(parser, start),
             "this is no JSON string; single quotes take text as it is");
    return parsed(parser, value, since(parser, start));
}

/* A string in quotes, or else all up to one of `stops`, less the blanks around it. */
static Parsed parse_word(Parser *parser, const char *stops, const char *what)
{
    if (is_quote(peek(parser)))
        return parse_quoted(parser);
    const char *text = parser->source->text + parser->at;
    size_t length = strcspn(text, stops);
    while (length && strchr(BLANKS, text[length - 1]))
        length--;
    if (!length)
        expected(parser, what);
    parser->at += length;
    return parsed(parser, json_stringn(text, length), since(parser, parser->at - length));
}

/* The number, boolean or null that a bare word spells, or else the word. */
static Parsed literal(Parser *parser, Parsed word)
{
    const char *text = json_string_value(word.value);
    static const char *const constants[] = {"true", "false", "null"};
    for (size_t i = 0; i < LENGTH_OF(constants); i++)
        if (strcasecmp(text, constants[i]) == 0)
            text = constants[i];
    json_error_t error;
    json_t *value = json_loads(text, JSON_DECODE_ANY, &error);
    if (!value && json_error_code(&error) == json_error_numeric_overflow &&
        !text[strspn(text, "-0123456789")])
        fail(parser, E_SHAPE, word.place.span, "this number is too large");
    return value ? parsed(parser, value, word.place.span) : word;
}

static Parsed parse_value(Parser *parser);

static void parse_item(Parser *parser, Parsed *object)
{
    bool is_off = take(parser, '-');
    bool has_sign = is_off || take(parser, '+');
    bool is_bare = !is_quote(peek(parser));
    Parsed key = parse_word(parser, ":,{}", "a key");
    Parsed value = !has_sign && take(parser, ':') ? parse_value(parser)
                                                  : parsed(parser, json_boolean(!is_off), key.place.span);
    value.place.key = key.place.span;
    const char *name = json_string_value(key.value);
    add_member(parser, object, is_bare && same_text(name, "x") ? "exclusive" : name, value);
}

static void parse_label(Parser *parser, Parsed *slot)
{
    char first = peek(parser);
    Parsed label = parse_word(parser, ":,{}", "the slot's label");
    if (first == '+' || first == '-' || peek(parser) == ':')
        add_advice(fail(parser, E_SHAPE, label.place.span, "a slot's braces start with its label"),
                   "write it like `slot{task,-x}`");
    add_member(parser, slot, "label", label);
}

/* Adds what follows a `{` to the object. */
static void parse_items(Parser *parser, Parsed *object, bool label_first)
{
    size_t brace = parser->at - 1;
    if (label_first)
        parse_label(parser, object);
    else if (peek(parser) != '}')
        parse_item(parser, object);
    while (take(parser, ','))
        parse_item(parser, object);
    object->place.span = span_join(object->place.span, close_at(parser, brace, '}', "`,` or `}`"));
}

static Parsed parse_array(Parser *parser)
{
    Parsed array = parsed(parser, json_array(), since(parser, parser->at - 1));
    if (peek(parser) != ']')
        do
            add_member(parser, &array, NULL, parse_value(parser));
        while (take(parser, ','));
    array.place.span = close_at(parser, array.place.span.start, ']', "`,` or `]`");
    return array;
}

static Parsed parse_value(Parser *parser)
{
    Parsed value = {0};
    if (!descend(parser))
        return value;
    if (take(parser, '{')) {
        value = parsed(parser, json_object(), since(parser, parser->at - 1));
        parse_items(parser, &value, false);
    } else if (take(parser, '[')) {
        value = parse_array(parser);
    } else if (is_quote(peek(parser))) {
        value = parse_quoted(parser);
    } else {
        value = literal(parser, parse_word(parser, ",{}[]", "a value"));
    }
    parser->depth--;
    return value;
}

/* A number; or else a range or an idset, which the reader of jobspecs checks. */
static Parsed parse_count(Parser *parser)
{
    bool is_bracketed = take(parser, '[');
    size_t bracket = parser->at - 1;
    Parsed word = parse_word(parser, "{}[]/;", "a count");
    if (is_bracketed)
        close_at(parser, bracket, ']', "`]`");
    if (parser->failed)
        return word;
    Text count = {0};
    for (const char *next = json_string_value(word.value); *next; next++)
        if (!strchr(BLANKS, *next) || (next[1] >= '0' && next[1] <= '9' && count.length &&
                                       strchr("0123456789", count.data[count.length - 1])))
            text_add_char(&count, *next);
    return literal(parser, parsed(parser, json_string(text_finish(&count, parser->arena)), word.place.span));
}

static Parsed parse_list(Parser *parser);

static void finish_slot(Parser *parser, Parsed *slot)
{
    parser->slots++;
    if (!json_object_get(slot->value, "label")) {
        add_member(parser, slot, "label", parsed(parser, json_string("default"), slot->place.span));
        if (!span_source(parser->unlabelled))
            parser->unlabelled = slot->place.span;
    }
    if (parser->slots > 1 && span_source(parser->unlabelled))
        add_advice(
            fail(parser, E_SHAPE, parser->unlabelled, "where there are several slots, each needs a label"),
            "write it like `slot=4{worker}`");
    if (peek(parser) != '/')
        expected(parser, "`/` and what the slot holds");
}

static Parsed parse_vertex(Parser *parser)
{
    Parsed type = parse_word(parser, "={}[]/;\"'" BLANKS, "a type of resource");
    if (parser->failed)
        return type;
    Span name = type.place.span;
    bool is_slot = strcasecmp(json_string_value(type.value), "slot") == 0;
    Parsed vertex = parsed(parser, json_object(), name);
    add_member(parser, &vertex, "type", is_slot ? parsed(parser, json_string("slot"), name) : type);
    Parsed count = take(parser, '=') ? parse_count(parser) : parsed(parser, json_integer(1), name);
    add_member(parser, &vertex, "count", count);
    if (!parser->failed)
        vertex.place.span = span_join(name, count.place.span);
    if (take(parser, '{'))
        parse_items(parser, &vertex, is_slot);
    if (is_slot)
        finish_slot(parser, &vertex);
    if (take(parser, '/'))
        add_member(parser, &vertex, "with", parse_list(parser));
    return vertex;
}

static Parsed parse_list(Parser *parser)
{
    if (!descend(parser))
        return (Parsed){0};
    size_t start = parser->at;
    Parsed list = parsed(parser, json_array(), since(parser, start));
    bool is_bracketed = take(parser, '[');
    do
        add_member(parser, &list, NULL, parse_vertex(parser));
    while (is_bracketed && take(parser, ';'));
    if (is_bracketed)
        close_at(parser, start, ']', "`;` or `]`");
    list.place.span = since(parser, start);
    parser->depth--;
    return list;
}

Parsed shape_parse(const Source *shape, Diagnostics *diagnostics)
{
    Parser parser = {.source = shape, .diagnostics = diagnostics, .arena = diagnostics->arena};
    size_t valid = utf8_valid_prefix(shape->text, shape->length);
    if (valid < shape->length)
        fail(&parser, E_ENCODING, source_span(shape, valid, valid + 1), "this is not UTF-8 text");
    Parsed list = parse_list(&parser);
    if (!parser.failed && peek(&parser)) {
        Diagnostic *error = expected(&parser, "the shape's end");
        if (peek(&parser) == ';')
            add_advice(error, "several resources stand in brackets, like `[core;gpu]`");
    }
    return parser.failed ? (Parsed){0} : list;
}
