/* Writing jsl. Lines need no indentation, since `write_finish` formats them. Text must be UTF-8. */
#ifndef JSL_IMPORT_WRITE_H
#define JSL_IMPORT_WRITE_H

#include "compiler/base/diagnostic.h"
#include "compiler/ir/program.h"

/* A label, or one part of the key of `env`, `attr` or `config`: bare if it can be, else a string. */
void text_add_key(Text *text, const char *key);
/* A value for `attr`, `config` or `where`: a literal if there is one, else `json(...)`. */
void text_add_datum(Text *text, const json_t *value);
/* One word of `run`, quoted if it must be. */
void text_add_word(Text *text, const char *word);

/* Whether a here-document gives back just these bytes: whole lines with no CRLF and no common indentation. */
bool fits_document(const char *body);
/* `<<TAG`, the lines and the tag, which is one that no line holds. A last line that lacks its end gets one.
 */
void text_add_document(Text *text, const char *body);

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
