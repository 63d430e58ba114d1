/* What the readers of each scheduler's directives share. A reader takes lines and says statements. */
#ifndef JSL_IMPORT_SCRIPT_PARTS_H
#define JSL_IMPORT_SCRIPT_PARTS_H

#include "compiler/base/diagnostic.h"

typedef struct {
    const char *text; /* without its ending, or a byte-order mark */
    Span span;
    bool is_taken;       /* by the reader, as a directive; the other lines are the body */
    const char *options; /* of a taken line: what follows its marker */
    const char *comment; /* of a taken line, from its `#`; written once, beside a statement or on its own */
} ScriptLine;

typedef struct {
    const char *text;
    ScriptLine *line; /* that it comes from, or NULL */
} ScriptStatement;

typedef struct {
    const Source *source;
    Diagnostics *diagnostics;
    Arena *arena;
    VECTOR(ScriptLine) lines;
    const ScriptLine *first_command; /* the first line that is neither blank nor a comment, or NULL */
    const char *name;                /* the job's; NULL takes the file's */
    ScriptLine *name_line;
    const char *sweep; /* what follows `for`, or NULL */
    ScriptLine *sweep_line;
    const char *declarations; /* the lines before the batch, or NULL */
    VECTOR(ScriptStatement) statements;
} Script;

/* Adds a line to the batch: a statement, or a block's start or end. `from` may be NULL. */
void script_say(Script *script, ScriptLine *from, const char *format, ...) PRINTF_LIKE(3);
/* As a jsl string. */
const char *script_quote(const Script *script, const char *text);
/* A comment, from its `#`, as a program can hold it: a carriage return, which would end it, is spelt out. */
const char *script_comment(const Script *script, const char *comment);
/* Where a shell's comment starts in the line, or its end. */
const char *script_end_of_code(const char *text);
/* The part of a line from `start`, which points into its text. */
Span script_span(const ScriptLine *line, const char *start, size_t length);

/* The first thing in `text` that a template engine or a shell was meant to fill in, as `{{time}}`; or NULL.
 */
const char *script_placeholder(const Script *script, const char *text);
/* Reports that as an error at `span`, and says whether there was one. */
bool script_reject_placeholder(const Script *script, const char *text, Span span);

/* Appends the batch, and reports it if that does not compile. */
void script_write(Script *script, Text *out);

#endif
