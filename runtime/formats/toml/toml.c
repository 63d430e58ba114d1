/* Tables and arrays. A header may return to any table, so values are put in their place and not streamed. */
#include "runtime/formats/toml/toml.h"

#include "runtime/formats/model/name_table.h"
#include "runtime/formats/toml/scanner.h"

typedef struct {
    TomlScanner scanner;
    JsonCollector *document;
    NameTable members; /* a JsonValue * for each table's address and key */
    jslm_buffer member_name;
} Toml;

/* Where a value goes: at the end of an array, or under the key that the collector has last been given. */
typedef struct {
    JsonValue *container;
    JsonValue **member; /* in `members`, until the next key; NULL in an array */
    jslm_position key_position;
} Place;

static JsonValue *put(Toml *toml, Place place, const JsonToken *token)
{
    int depth = 0;
    for (const JsonValue *outer = place.container; outer; outer = outer->parent)
        depth++;
    if (depth >= JSLM_MAX_DEPTH) {
        cluster_fail(toml->document->error, CLUSTER_TOO_LARGE, token->position,
                     "TOML is nested deeper than the limit of %d", JSLM_MAX_DEPTH);
        return NULL;
    }
    toml->document->open = place.container;
    if (!json_collect(toml->document, token))
        return NULL;
    JsonValue *value = place.container ? place.container->last : toml->document->root;
    if (place.member)
        *place.member = value;
    return value;
}

static JsonValue *put_container(Toml *toml, Place place, JsonTokenKind kind, jslm_position position)
{
    return put(toml, place, &(JsonToken){.kind = kind, .text = "", .position = position});
}

/* ---- Keys --------------------------------------------------------------------------------------------- */

static bool read_key(Toml *toml, JsonValue *table, Place *place)
{
    JsonToken key;
    if (!toml_scan_key(&toml->scanner, &key) || !json_collect(toml->document, &key))
        return false;
    toml->member_name.length = 0;
    Writer name = writer_open(&toml->member_name);
    jslm_write_number(&name, (uintptr_t)table, 0);
    write_text(&name, ".");
    write_text(&name, key.text);
    *place = (Place){
        table, name.failed ? NULL : name_table_value(&toml->members, writer_text(&name), sizeof(JsonValue *)),
        key.position};
    if (!place->member)
        cluster_fail_memory(toml->document->error);
    return place->member != NULL;
}

static JsonValue *refuse_repeat(Toml *toml, Place place)
{
    const JsonValue *earlier = *place.member;
    cluster_fail(toml->document->error, CLUSTER_INVALID, place.key_position,
                 "invalid TOML: \"%.64s\" has a value already, on line %u", earlier->key,
                 earlier->position.line);
    return NULL;
}

/* The table under a key, made if there is none; of an array of tables, the last. */
static JsonValue *enter(Toml *toml, Place place)
{
    JsonValue *inner = *place.member;
    if (!inner)
        return put_container(toml, place, TOKEN_OBJECT, place.key_position);
    inner = inner->kind == TOKEN_ARRAY ? inner->last : inner;
    return inner && inner->kind == TOKEN_OBJECT ? inner : refuse_repeat(toml, place);
}

static bool read_dotted_key(Toml *toml, JsonValue *table, Place *place)
{
    while (table && read_key(toml, table, place)) {
        if (!toml_take(&toml->scanner, "."))
            return true;
        table = enter(toml, *place);
    }
    return false;
}

/* ---- Values ------------------------------------------------------------------------------------------- */

static bool expect(Toml *toml, const char *mark, const char *wanted)
{
    return toml_take(&toml->scanner, mark) || toml_fail_expecting(&toml->scanner, wanted);
}

static bool read_value(Toml *toml, Place place);

static bool read_pair(Toml *toml, JsonValue *table)
{
    Place place;
    return read_dotted_key(toml, table, &place) && expect(toml, "=", "`=`") &&
           (*place.member ? refuse_repeat(toml, place) != NULL : read_value(toml, place));
}

static bool read_array(Toml *toml, JsonValue *array)
{
    TomlScanner *scanner = &toml->scanner;
    do {
        toml_skip_lines(scanner);
        if (toml_take(scanner, "]"))
            return true;
        if (!read_value(toml, (Place){.container = array}))
            return false;
        toml_skip_lines(scanner);
    } while (toml_take(scanner, ","));
    return expect(toml, "]", "`,` or `]`");
}

static bool read_inline_table(Toml *toml, JsonValue *table)
{
    if (toml_take(&toml->scanner, "}"))
        return true;
    do {
        if (!read_pair(toml, table))
            return false;
    } while (toml_take(&toml->scanner, ","));
    return expect(toml, "}", "`,` or `}`");
}

static bool read_value(Toml *toml, Place place)
{
    TomlScanner *scanner = &toml->scanner;
    toml_take(scanner, "");
    jslm_position start = toml_position(scanner);
    JsonValue *container;
    JsonToken scalar;
    if (toml_take(scanner, "["))
        return (container = put_container(toml, place, TOKEN_ARRAY, start)) && read_array(toml, container);
    if (toml_take(scanner, "{"))
        return (container = put_container(toml, place, TOKEN_OBJECT, start)) &&
               read_inline_table(toml, container);
    return toml_scan_scalar(scanner, &scalar) && put(toml, place, &scalar);
}

/* What follows the first `[` of `[a.b]` or `[[a.b]]`. Returns that table. */
static JsonValue *read_header(Toml *toml)
{
    bool is_array = toml_take(&toml->scanner, "[");
    Place place;
    if (!read_dotted_key(toml, toml->document->root, &place) ||
        !(is_array ? expect(toml, "]]", "`]]`") : expect(toml, "]", "`]`")))
        return NULL;
    JsonTokenKind kind = is_array ? TOKEN_ARRAY : TOKEN_OBJECT;
    JsonValue *value = *place.member ? *place.member : put_container(toml, place, kind, place.key_position);
    if (value && value->kind != kind)
        return refuse_repeat(toml, place);
    return value && is_array
               ? put_container(toml, (Place){.container = value}, TOKEN_OBJECT, place.key_position)
               : value;
}

bool toml_read(const char *text, size_t size, JsonCollector *document)
{
    Toml toml = {.scanner = {.whole = {.chunk = text, .chunk_size = size, .position = {1, 1}},
                             .at = text,
                             .error = document->error},
                 .document = document};
    TomlScanner *scanner = &toml.scanner;
    JsonValue *table = put_container(&toml, (Place){0}, TOKEN_OBJECT, toml_position(scanner));
    for (toml_skip_lines(scanner); table && !toml_at_end(scanner); toml_skip_lines(scanner)) {
        bool ok = toml_take(scanner, "[") ? (table = read_header(&toml)) != NULL : read_pair(&toml, table);
        if (!ok || !toml_end_line(scanner))
            table = NULL;
    }
    document->open = NULL;
    name_table_free(&toml.members);
    jslm_buffer_free(&toml.member_name);
    jslm_buffer_free(&scanner->piece);
    return table != NULL;
}
