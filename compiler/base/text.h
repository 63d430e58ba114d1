/* A growable string, and helpers for UTF-8, numbers and misspelt words. */
#ifndef JSL_BASE_TEXT_H
#define JSL_BASE_TEXT_H

#include <stdbool.h>
#include <string.h>

#include "compiler/base/arena.h"
#include "jslmatch.h"
#include "runtime/util/utf8.h"

/* Zeroed is empty. `data` is on the heap, and ends in a NUL once anything was added. */
typedef jslm_buffer Text;

/* Makes room for `length` more bytes. */
void text_grow(Text *text, size_t length);

/* Lengthens the text and returns where the new bytes go. These few are inline, as every output byte passes
 * them. */
static inline char *text_extend(Text *text, size_t length)
{
    if (!text->data || text->length + length >= text->capacity)
        text_grow(text, length);
    char *added = text->data + text->length;
    text->length += length;
    added[length] = '\0';
    return added;
}

static inline void text_add_bytes(Text *text, const char *bytes, size_t length)
{
    if (length)
        memcpy(text_extend(text, length), bytes, length);
}

static inline void text_add(Text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

static inline void text_add_char(Text *text, char byte)
{
    *text_extend(text, 1) = byte;
}

void text_add_repeated(Text *text, char byte, size_t times);
void text_add_integer(Text *text, int64_t number);
/* The fewest digits that read back as the same finite number. */
void text_add_decimal(Text *text, double number);
/* As a jsl string that reads back as `string`. */
void text_add_quoted(Text *text, const char *string);
void text_printf(Text *text, const char *format, ...) PRINTF_LIKE(2);
const char *text_string(const Text *text);
void text_truncate(Text *text, size_t length);
void text_free(Text *text);
/* Moves the contents into the arena and frees the Text. */
char *text_finish(Text *text, Arena *arena);

#define SHELL_PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./,:+@"

/* Bash can write any word on one line, so that no line of it can be taken for a scheduler's directive. */
typedef enum { SHELL_POSIX, SHELL_BASH } Shell;

/* As one word that the shell reads back byte for byte. */
void shell_add_word(Text *text, Shell shell, const char *word);
/* Narrows the text to leave out spaces, tabs and no-break spaces at its ends. */
void trim_blanks(const char **text, size_t *length);

/* Either may be NULL. */
static inline bool same_text(const char *a, const char *b)
{
    return a == b || (a && b && *a == *b && strcmp(a, b) == 0);
}

bool starts_with(const char *text, const char *prefix);
bool same_strings(const Strings *a, const Strings *b);
bool strings_contain(const Strings *strings, const char *wanted);

/* Finds what a misspelt `word` meant: offer each known word, then read `best`, NULL if none is near. */
typedef struct {
    const char *word, *best;
    size_t distance;
} Nearest;

void nearest_offer(Nearest *nearest, const char *known);

#endif
