#include "compiler/base/json.h"

#include <stdlib.h>
#include <string.h>

static void *allocate(size_t size)
{
    void *block = malloc(size);
    if (!block)
        out_of_memory();
    return block;
}

void json_use_checked_allocator(void)
{
    json_set_alloc_funcs(allocate, free);
}

static void release(void *value)
{
    json_decref(value);
}

json_t *json_owned_by(Arena *arena, json_t *value)
{
    arena_defer(arena, release, value);
    return value;
}

void json_put(json_t *object, const char *key, json_t *value)
{
    if (value)
        json_object_set_new_nocheck(object, key, value);
}

void json_put_text(json_t *object, const char *key, const char *text)
{
    if (text)
        json_put(object, key, json_string_nocheck(text));
}

json_t *json_section(json_t *object, const char *key)
{
    json_t *section = json_object_get(object, key);
    if (!section) {
        section = json_object();
        json_put(object, key, section);
    }
    return section;
}

const char *json_kind_phrase(const json_t *value)
{
    static const char *const phrases[] = {
        [JSON_OBJECT] = "an object",       [JSON_ARRAY] = "a list",   [JSON_STRING] = "a string",
        [JSON_INTEGER] = "a whole number", [JSON_REAL] = "a decimal", [JSON_TRUE] = "a boolean",
        [JSON_FALSE] = "a boolean",        [JSON_NULL] = "null",
    };
    return phrases[json_typeof(value)];
}

/* How many bytes at the start can be copied as they are. */
static size_t plain_prefix(const char *bytes, size_t length)
{
    size_t at = 0;
    while (at < length) {
        unsigned char byte = (unsigned char)bytes[at];
        uint32_t code_point;
        size_t size = byte >= 0x80 ? utf8_decode(bytes + at, length - at, &code_point)
                                   : byte >= ' ' && byte != '"' && byte != '\\' && byte != 0x7F;
        if (!size)
            break;
        at += size;
    }
    return at;
}

static void add_escape(Text *text, unsigned char byte)
{
    static const char *const short_forms[] = {
        ['\n'] = "\\n", ['\t'] = "\\t", ['\r'] = "\\r", ['"'] = "\\\"", ['\\'] = "\\\\"};
    if (byte < LENGTH_OF(short_forms) && short_forms[byte])
        text_add(text, short_forms[byte]);
    else
        text_printf(text, "\\u%04x", byte < 0x80 ? byte : 0xFFFD);
}

static void add_string(Text *text, const char *bytes, size_t length)
{
    text_add_char(text, '"');
    for (size_t at = 0; at < length;) {
        size_t plain = plain_prefix(bytes + at, length - at);
        text_add_bytes(text, bytes + at, plain);
        at += plain;
        if (at < length)
            add_escape(text, (unsigned char)bytes[at++]);
    }
    text_add_char(text, '"');
}

void text_add_json_string(Text *text, const char *string)
{
    add_string(text, string, strlen(string));
}

typedef struct {
    Text *text;
    bool indented;
    size_t depth;
} Dumper;

static void add_value(Dumper *dumper, json_t *value);

static void break_line(const Dumper *dumper)
{
    if (dumper->indented) {
        text_add_char(dumper->text, '\n');
        text_add_repeated(dumper->text, ' ', 2 * dumper->depth);
    }
}

/* `key` is NULL in a list. */
static void add_member(Dumper *dumper, char before, const char *key, json_t *value)
{
    text_add_char(dumper->text, before);
    dumper->depth++;
    break_line(dumper);
    if (key) {
        text_add_json_string(dumper->text, key);
        text_add_bytes(dumper->text, ": ", dumper->indented ? 2 : 1);
    }
    add_value(dumper, value);
    dumper->depth--;
}

static void close_container(const Dumper *dumper, size_t members, const char brackets[2])
{
    if (members)
        break_line(dumper);
    else
        text_add_char(dumper->text, brackets[0]);
    text_add_char(dumper->text, brackets[1]);
}

static void add_object(Dumper *dumper, json_t *object)
{
    size_t members = 0;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        add_member(dumper, members++ ? ',' : '{', json_object_iter_key(at), json_object_iter_value(at));
    close_container(dumper, members, "{}");
}

static void add_array(Dumper *dumper, const json_t *array)
{
    size_t members = json_array_size(array);
    for (size_t i = 0; i < members; i++)
        add_member(dumper, i ? ',' : '[', NULL, json_array_get(array, i));
    close_container(dumper, members, "[]");
}

static void add_value(Dumper *dumper, json_t *value)
{
    if (json_is_object(value))
        add_object(dumper, value);
    else if (json_is_array(value))
        add_array(dumper, value);
    else if (json_is_string(value))
        add_string(dumper->text, json_string_value(value), json_string_length(value));
    else if (json_is_integer(value))
        text_add_integer(dumper->text, json_integer_value(value));
    else if (json_is_real(value))
        text_add_decimal(dumper->text, json_real_value(value));
    else if (json_is_boolean(value))
        text_add(dumper->text, json_is_true(value) ? "true" : "false");
    else
        text_add(dumper->text, "null");
}

void text_add_json(Text *text, const json_t *value, JsonLayout layout)
{
    Dumper dumper = {.text = text, .indented = layout == JSON_INDENTED};
    add_value(&dumper, (json_t *)value); /* jansson's iterators take no const */
}
