#include "compiler/base/json.h"

#include <stdlib.h>

#include "runtime/util/writer.h"

static void *allocate(size_t size)
{
    return checked_realloc(NULL, size);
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

static void add_string(Text *text, const char *bytes, size_t length)
{
    Writer writer = writer_open(text);
    jslm_write_json_string(&writer, bytes, length, ESCAPE_READABLY);
    must_have_memory(!writer.failed);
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
static void add_member(Dumper *dumper, size_t index, const char *key, json_t *value)
{
    if (index)
        text_add_char(dumper->text, ',');
    dumper->depth++;
    break_line(dumper);
    if (key) {
        text_add_json_string(dumper->text, key);
        text_add_bytes(dumper->text, ": ", dumper->indented ? 2 : 1);
    }
    add_value(dumper, value);
    dumper->depth--;
}

static void add_container(Dumper *dumper, json_t *container)
{
    const char *brackets = json_is_object(container) ? "{}" : "[]";
    size_t members = 0;
    text_add_char(dumper->text, brackets[0]);
    for (void *at = json_object_iter(container); at; at = json_object_iter_next(container, at))
        add_member(dumper, members++, json_object_iter_key(at), json_object_iter_value(at));
    for (size_t size = json_array_size(container); members < size; members++)
        add_member(dumper, members, NULL, json_array_get(container, members));
    if (members)
        break_line(dumper);
    text_add_char(dumper->text, brackets[1]);
}

static void add_value(Dumper *dumper, json_t *value)
{
    if (json_is_object(value) || json_is_array(value))
        add_container(dumper, value);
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

void text_add_json_line(Text *text, json_t *value)
{
    text_add_json(text, value, JSON_ONE_LINE);
    text_add_char(text, '\n');
    json_decref(value);
}
