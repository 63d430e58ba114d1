#include "compiler/base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/formats/json/decimal.h"

void text_grow(Text *text, size_t length)
{
    text->capacity = (text->length + length) * 2 + 64;
    text->data = checked_realloc(text->data, text->capacity);
}

void text_add_repeated(Text *text, char byte, size_t times)
{
    memset(text_extend(text, times), byte, times);
}

void text_add_integer(Text *text, int64_t number)
{
    char digits[20];
    size_t first = sizeof digits;
    uint64_t rest = number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
    do {
        digits[--first] = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest);
    if (number < 0)
        text_add_char(text, '-');
    text_add_bytes(text, digits + first, sizeof digits - first);
}

void text_add_decimal(Text *text, double number)
{
    if (fabs(number) < 1e15 && number == trunc(number)) {
        text_add_integer(text, (int64_t)number);
        return;
    }
    text_add(text, decimal_write_short((char[DECIMAL_SIZE]){0}, number));
}

static bool is_control(char byte)
{
    return (unsigned char)byte < ' ' || byte == 0x7F;
}

/* Single quotes spare escapes, and say that `$NAME` and `%j` are meant as they stand. */
static bool reads_better_single_quoted(const char *string)
{
    for (const char *at = string; *at; at++)
        if (*at == '\'' || is_control(*at))
            return false;
    return strpbrk(string, "$%\"\\") != NULL;
}

void text_add_quoted(Text *text, const char *string)
{
    if (reads_better_single_quoted(string)) {
        text_printf(text, "'%s'", string);
        return;
    }
    text_add_char(text, '"');
    for (const char *at = string; *at; at++) {
        if (*at == '\n' || *at == '\t')
            text_add(text, *at == '\n' ? "\\n" : "\\t");
        else if (*at == '"' || *at == '\\')
            text_printf(text, "\\%c", *at);
        else if (is_control(*at) || *at == '$')
            text_printf(text, "\\u{%x}", *at);
        else
            text_add_char(text, *at);
    }
    text_add_char(text, '"');
}

void text_printf(Text *text, const char *format, ...)
{
    char small[512];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(small, sizeof small, format, arguments);
    va_end(arguments);
    if (length < (int)sizeof small) {
        text_add_bytes(text, small, length > 0 ? (size_t)length : 0);
        return;
    }
    va_start(arguments, format);
    vsnprintf(text_extend(text, (size_t)length), (size_t)length + 1, format, arguments);
    va_end(arguments);
}

const char *text_string(const Text *text)
{
    return text->data ? text->data : "";
}

void text_truncate(Text *text, size_t length)
{
    if (length < text->length)
        text->data[text->length = length] = '\0';
}

void text_free(Text *text)
{
    free(text->data);
    *text = (Text){0};
}

char *text_finish(Text *text, Arena *arena)
{
    char *copy = arena_strndup(arena, text_string(text), text->length);
    text_free(text);
    return copy;
}

bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool same_strings(const Strings *a, const Strings *b)
{
    bool are_same = a->count == b->count;
    for (uint32_t i = 0; are_same && i < a->count; i++)
        are_same = same_text(a->items[i], b->items[i]);
    return are_same;
}

bool strings_contain(const Strings *strings, const char *wanted)
{
    EACH (string, *strings)
        if (same_text(*string, wanted))
            return true;
    return false;
}

enum { LONGEST_WORD = 63 };

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Edits that turn one word into the other, whatever their case; a swap of neighbours is one edit. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t rows[3][LONGEST_WORD + 1] = {{0}};
    for (size_t i = 0; i <= a_length; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= b_length; j++) {
            if (!i || !j) {
                row[j] = i + j;
                continue;
            }
            bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            row[j] = smaller(smaller(above[j], row[j - 1]) + 1, above[j - 1] + differ);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = smaller(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

void nearest_offer(Nearest *nearest, const char *known)
{
    size_t length = strlen(nearest->word), known_length = strlen(known), allowed = (length + 1) / 3;
    if (length > LONGEST_WORD || known_length > LONGEST_WORD || known_length > length + allowed ||
        length > known_length + allowed)
        return;
    size_t distance = edit_distance(nearest->word, length, known, known_length);
    if (distance <= allowed && (!nearest->best || distance < nearest->distance)) {
        nearest->best = known;
        nearest->distance = distance;
    }
}

void shell_add_word(Text *text, Shell shell, const char *word)
{
    if (*word && !word[strspn(word, SHELL_PLAIN)]) {
        text_add(text, word);
        return;
    }
    const unsigned char *byte = (const unsigned char *)word;
    while (*byte >= ' ')
        byte++;
    bool escapes = *byte && shell == SHELL_BASH;
    text_add(text, escapes ? "$'" : "'");
    for (byte = (const unsigned char *)word; *byte; byte++) {
        if (escapes && *byte == '\n')
            text_add(text, "\\n");
        else if (escapes && *byte < ' ')
            text_printf(text, "\\x%02x", *byte);
        else if (*byte == '\'')
            text_add(text, escapes ? "\\'" : "'\\''");
        else
            text_add_repeated(text, (char)*byte, escapes && *byte == '\\' ? 2 : 1);
    }
    text_add_char(text, '\'');
}

static size_t blank_at(const char *text, size_t length, bool at_end)
{
    static const char *const blanks[] = {" ", "\t", "\u00A0", "\u202F", "\u3000"};
    for (size_t i = 0; i < LENGTH_OF(blanks); i++) {
        size_t size = strlen(blanks[i]);
        if (size <= length && memcmp(at_end ? text + length - size : text, blanks[i], size) == 0)
            return size;
    }
    return 0;
}

void trim_blanks(const char **text, size_t *length)
{
    for (size_t size; (size = blank_at(*text, *length, false)); *length -= size)
        *text += size;
    for (size_t size; (size = blank_at(*text, *length, true));)
        *length -= size;
}
