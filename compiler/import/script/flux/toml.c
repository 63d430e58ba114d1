#include "compiler/import/script/flux/toml.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "compiler/base/limits.h"

/* Functions that fail leave `at` on the fault. Every value belongs to the arena. */
typedef struct {
    Arena *arena;
    const char *at;
} Toml;

static bool take(Toml *toml, const char *expected)
{
    toml->at += strspn(toml->at, " \t");
    bool found = starts_with(toml->at, expected);
    toml->at += found ? strlen(expected) : 0;
    return found;
}

static void skip_lines(Toml *toml)
{
    for (toml->at += strspn(toml->at, " \t\n"); *toml->at == '#'; toml->at += strspn(toml->at, " \t\n"))
        toml->at = strchrnul(toml->at, '\n');
}

static json_t *parse_string(Toml *toml)
{
    const char *start = toml->at, *end = start + 1;
    while (*end && *end != '\n' && *end != *start)
        end += *start == '"' && *end == '\\' && end[1] ? 2 : 1;
    if (*end != *start)
        return NULL;
    size_t length = (size_t)(end - start) + 1;
    json_t *string = *start == '"' ? json_loadb(start, length, JSON_DECODE_ANY, NULL)
                                   : json_stringn(start + 1, length - 2);
    toml->at += string ? length : 0;
    return json_owned_by(toml->arena, string);
}

static const char *parse_key(Toml *toml)
{
    const char *start = toml->at += strspn(toml->at, " \t");
    if (*start == '"' || *start == '\'')
        return json_string_value(parse_string(toml));
    while (isalnum((unsigned char)*toml->at) || *toml->at == '_' || *toml->at == '-')
        toml->at++;
    return toml->at > start ? arena_strndup(toml->arena, start, (size_t)(toml->at - start)) : NULL;
}

/* The table under `key`, made if there is none; of a list of tables, the last. */
static json_t *enter(json_t *table, const char *key)
{
    json_t *inner = json_object_get(table, key);
    if (json_is_array(inner))
        inner = json_array_get(inner, json_array_size(inner) - 1);
    else if (!inner)
        inner = json_section(table, key);
    return json_is_object(inner) ? inner : NULL;
}

/* Reads a dotted key. Returns its last part, and moves `table` to the one that holds that. */
static const char *parse_path(Toml *toml, json_t **table, int *depth)
{
    const char *key = parse_key(toml);
    while (key && take(toml, ".")) {
        *table = enter(*table, key);
        key = *table && ++*depth < MAX_NESTING ? parse_key(toml) : NULL;
    }
    return key;
}

static json_t *parse_scalar(Toml *toml)
{
    size_t length = strcspn(toml->at, " \t\n,]}#");
    Text digits = {0};
    for (size_t i = *toml->at == '+'; i < length; i++)
        if (toml->at[i] != '_')
            text_add_char(&digits, toml->at[i]);
    const char *word = text_finish(&digits, toml->arena);
    json_t *value = json_owned_by(toml->arena, json_loads(word, JSON_DECODE_ANY, NULL));
    if (word[0] == '0' && word[1] && strchr("xob", word[1]) && isxdigit((unsigned char)word[2])) {
        char *end;
        errno = 0;
        json_int_t number = strtoll(word + 2, &end, word[1] == 'x' ? 16 : word[1] == 'o' ? 8 : 2);
        value = *end || errno ? NULL : json_owned_by(toml->arena, json_integer(number));
    }
    if (!json_is_number(value) && !json_is_boolean(value))
        return NULL;
    toml->at += length;
    return value;
}

static json_t *parse_value(Toml *toml, int depth);

static bool parse_pair(Toml *toml, json_t *table, int depth)
{
    const char *key = parse_path(toml, &table, &depth);
    json_t *value =
        key && !json_object_get(table, key) && take(toml, "=") ? parse_value(toml, depth + 1) : NULL;
    return value && json_object_set(table, key, value) == 0;
}

static json_t *parse_array(Toml *toml, int depth)
{
    json_t *array = json_owned_by(toml->arena, json_array());
    do {
        skip_lines(toml);
        if (*toml->at != ']' && json_array_append(array, parse_value(toml, depth + 1)) != 0)
            return NULL;
        skip_lines(toml);
    } while (take(toml, ","));
    return take(toml, "]") ? array : NULL;
}

static json_t *parse_inline_table(Toml *toml, int depth)
{
    json_t *table = json_owned_by(toml->arena, json_object());
    if (take(toml, "}"))
        return table;
    do {
        if (!parse_pair(toml, table, depth))
            return NULL;
    } while (take(toml, ","));
    return take(toml, "}") ? table : NULL;
}

static json_t *parse_value(Toml *toml, int depth)
{
    if (depth > MAX_NESTING)
        return NULL;
    if (take(toml, "["))
        return parse_array(toml, depth);
    if (take(toml, "{"))
        return parse_inline_table(toml, depth);
    return *toml->at == '"' || *toml->at == '\'' ? parse_string(toml) : parse_scalar(toml);
}

/* What follows the first `[` of `[a.b]` or `[[a.b]]`. Returns that table. */
static json_t *parse_header(Toml *toml, json_t *table, int *depth)
{
    bool is_list = take(toml, "[");
    *depth = 1;
    const char *key = parse_path(toml, &table, depth);
    if (!key || !take(toml, is_list ? "]]" : "]"))
        return NULL;
    if (is_list && !json_object_get(table, key))
        json_put(table, key, json_array());
    if (is_list && json_array_append_new(json_object_get(table, key), json_object()) != 0)
        return NULL;
    return enter(table, key);
}

json_t *toml_parse(Arena *arena, const char *text, const char **fault)
{
    Toml toml = {arena, text};
    json_t *root = json_owned_by(arena, json_object()), *table = root;
    int depth = 0;
    for (skip_lines(&toml); table && *toml.at; skip_lines(&toml)) {
        if (take(&toml, "["))
            table = parse_header(&toml, root, &depth);
        else if (!parse_pair(&toml, table, depth))
            table = NULL;
        toml.at += strspn(toml.at, " \t");
        if (*toml.at && *toml.at != '\n' && *toml.at != '#')
            table = NULL;
        *fault = toml.at;
    }
    return table ? root : NULL;
}
