/* Writing jsl. Lines need no indentation, since `write_finish` formats them. Text must be UTF-8. */
#ifndef JSL_IMPORT_PRINT_WRITE_H
#define JSL_IMPORT_PRINT_WRITE_H

#include "compiler/base/diagnostic.h"
#include "compiler/ir/program.h"

const char *spell_string(Arena *arena, const char *text);
/* A label, or one part of the key of `env`, `attr` or `config`: bare if it can be, else a string. */
const char *spell_key(Arena *arena, const char *key);
/* A value for `attr`, `config` or `where`: a literal if there is one, else `json(...)`. */
const char *spell_datum(Arena *arena, const json_t *value);
const char *spell_duration(Arena *arena, double seconds);
/* `core 4`, or `core` for one. */
const char *spell_counted(Arena *arena, const char *type, int64_t count);
/* Whether it needs no quotes as a word of `run`, or of a shell. */
bool is_bare_word(const char *word);

/* Whether a here-document gives back just these bytes: whole lines with no CRLF and no common indentation. */
bool fits_document(const char *body);
/* `<<TAG`, the lines, each with its end, and the tag, which is one that no line holds. */
const char *spell_document(Arena *arena, const char *body);

/* Writes ` {` and a newline, and returns where the block's statements begin. */
size_t open_block(Text *text);
/* Ends that block: on one line if it is short, and with no braces if it is empty. */
void close_block(Text *text, size_t start);

/*
 * Appends the program to `out`, formatted, and returns it compiled. What the compiler finds in it goes to
 * `faults`, whose spans lie in the formatted text.
 */
Program *write_finish(const char *program, Diagnostics *faults, Text *out);

#endif
