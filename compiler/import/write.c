#include "compiler/import/write.h"

#include <ctype.h>
#include <math.h>

#include "compiler/base/json.h"
#include "compiler/compile.h"
#include "compiler/import/names.h"
#include "compiler/syntax/format.h"
#include "compiler/syntax/parse.h"

enum { SHORT_BLOCK = 60 };

void text_add_key(Text *text, const char *key)
{
    if (is_plain_name(key))
        text_add(text, key);
    else
        text_add_quoted(text, key);
}

/* Decimals are exact fractions, which the very large and the very small overflow. */
static bool has_literal(const json_t *value)
{
    double size = fabs(json_number_value(value));
    return json_is_string(value) || json_is_boolean(value) ||
           (json_is_number(value) && size < 1e15 && (size == 0 || size >= 1e-4));
}

static bool is_list_of_literals(const json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++) {
        const json_t *item = json_array_get(value, i);
        if (!has_literal(item) || json_typeof(item) != json_typeof(json_array_get(value, 0)))
            return false;
    }
    return json_array_size(value) > 0;
}

void text_add_datum(Text *text, const json_t *value)
{
    if (json_is_string(value)) {
        text_add_quoted(text, json_string_value(value));
    } else if (has_literal(value)) {
        text_add_json(text, value, JSON_ONE_LINE);
    } else if (is_list_of_literals(value)) {
        for (size_t i = 0; i < json_array_size(value); i++) {
            text_add(text, i ? ", " : "[");
            text_add_datum(text, json_array_get(value, i));
        }
        text_add(text, "]");
    } else {
        Text json = {0};
        text_add_json(&json, value, JSON_ONE_LINE);
        text_add(text, "json(");
        text_add_quoted(text, json.data);
        text_add(text, ")");
        text_free(&json);
    }
}

void text_add_word(Text *text, const char *word)
{
    bool is_bare = *word != '\0';
    for (const char *at = word; *at && is_bare; at++)
        is_bare = isalnum((unsigned char)*at) || strchr("_-+=./:,@%^", *at);
    if (is_bare)
        text_add(text, word);
    else
        text_add_quoted(text, word);
}

static const char *next_line(const char *line)
{
    line = strchrnul(line, '\n');
    return line + (*line != '\0');
}

bool fits_document(const char *body)
{
    size_t length = strlen(body);
    if (!length || body[length - 1] != '\n' || strstr(body, "\r\n"))
        return false;
    for (const char *line = body; *line; line = next_line(line))
        if (!strchr(" \t\n", *line))
            return true;
    return false;
}

/* END, with more underscores after it than any line that starts with that word has. */
static void add_tag(Text *text, const char *body)
{
    size_t underscores = 0;
    for (const char *line = body; *line; line = next_line(line)) {
        const char *word = line + strspn(line, " \t");
        if (starts_with(word, "END") && !isalnum((unsigned char)word[3]) &&
            strspn(word + 3, "_") >= underscores)
            underscores = strspn(word + 3, "_") + 1;
    }
    text_add(text, "END");
    text_add_repeated(text, '_', underscores);
}

void text_add_document(Text *text, const char *body)
{
    text_add(text, "<<");
    add_tag(text, body);
    text_add_char(text, '\n');
    text_add(text, body);
    if (text->data[text->length - 1] != '\n')
        text_add_char(text, '\n');
    add_tag(text, body);
    text_add_char(text, '\n');
}

size_t open_block(Text *text)
{
    text_add(text, " {\n");
    return text->length;
}

void close_block(Text *text, size_t start)
{
    if (text->length == start) {
        text_truncate(text, start - strlen(" {\n"));
        text_add(text, "\n");
        return;
    }
    const char *statements = text->data + start;
    if (text->length - start <= SHORT_BLOCK && !strpbrk(statements, "{#") && !strstr(statements, "<<")) {
        text->data[start - 1] = text->data[text->length - 1] = ' ';
        for (char *at = text->data + start; (at = strchr(at, '\n'));)
            *at = ';';
    }
    text_add(text, "}\n");
}

Program *write_finish(const char *program, Diagnostics *faults, Text *out)
{
    static const char name[] = "the imported program";
    Arena *arena = faults->arena;
    Text formatted = {0};
    Diagnostics ignored = {.arena = arena}; /* compiling finds the same faults */
    if (format_tree(parse(source_new(arena, name, program, strlen(program)), &ignored), &ignored, &formatted))
        program = text_finish(&formatted, arena);
    text_add(out, program);
    return compile(source_new(arena, name, program, strlen(program)), &(CompileOptions){0}, faults);
}
