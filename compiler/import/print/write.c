#include "compiler/import/print/write.h"

#include <ctype.h>
#include <math.h>

#include "compiler/base/json.h"
#include "compiler/compile.h"
#include "compiler/import/print/names.h"
#include "compiler/syntax/format/format.h"
#include "compiler/syntax/parse.h"
#include "compiler/target/launcher/shell.h"

enum { SHORT_BLOCK = 60 };

const char *spell_string(Arena *arena, const char *text)
{
    Text quoted = {0};
    text_add_quoted(&quoted, text);
    return text_finish(&quoted, arena);
}

const char *spell_key(Arena *arena, const char *key)
{
    return is_plain_name(key) ? key : spell_string(arena, key);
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

const char *spell_datum(Arena *arena, const json_t *value)
{
    if (json_is_string(value))
        return spell_string(arena, json_string_value(value));
    Text text = {0};
    if (is_list_of_literals(value)) {
        for (size_t i = 0; i < json_array_size(value); i++)
            text_printf(&text, "%s%s", i ? ", " : "[", spell_datum(arena, json_array_get(value, i)));
        text_add(&text, "]");
        return text_finish(&text, arena);
    }
    text_add_json(&text, value, JSON_ONE_LINE);
    const char *json = text_finish(&text, arena);
    return has_literal(value) ? json : arena_printf(arena, "json(%s)", spell_string(arena, json));
}

const char *spell_duration(Arena *arena, double seconds)
{
    Text text = {0};
    text_add_duration(&text, seconds);
    return text_finish(&text, arena);
}

const char *spell_counted(Arena *arena, const char *type, int64_t count)
{
    return count > 1 ? arena_printf(arena, "%s %jd", type, (intmax_t)count) : type;
}

bool is_bare_word(const char *word)
{
    return *word && !word[strspn(word, SHELL_PLAIN "=%^")];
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
static const char *tag_for(Arena *arena, const char *body)
{
    size_t underscores = 0;
    for (const char *line = body; *line; line = next_line(line)) {
        const char *word = line + strspn(line, " \t");
        if (starts_with(word, "END") && !isalnum((unsigned char)word[3]) &&
            strspn(word + 3, "_") >= underscores)
            underscores = strspn(word + 3, "_") + 1;
    }
    Text tag = {0};
    text_add(&tag, "END");
    text_add_repeated(&tag, '_', underscores);
    return text_finish(&tag, arena);
}

const char *spell_document(Arena *arena, const char *body)
{
    const char *tag = tag_for(arena, body);
    bool lacks_end = *body && body[strlen(body) - 1] != '\n';
    return arena_printf(arena, "<<%s\n%s%s%s", tag, body, lacks_end ? "\n" : "", tag);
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
