/* A script being imported. Its directives are read into options, and those are said as statements. */
#ifndef JSL_IMPORT_SCRIPT_PARTS_H
#define JSL_IMPORT_SCRIPT_PARTS_H

#include "compiler/import/print/write.h"

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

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
    const char *name;  /* in full, as `--time`; as written if the scheduler does not know it */
    const char *value; /* or NULL */
    Span span;
    ScriptLine *line;
    bool is_known;      /* else it may be a site's own */
    bool is_done;       /* it was said, overridden or refused, so it is not passed on */
    const char *advice; /* what to write instead, if it is passed on */
} ScriptOption;

/* In the order written. */
typedef VECTOR(ScriptOption) ScriptOptions;
/* A job has one component, unless it is a heterogeneous one. */
typedef VECTOR(ScriptOptions) ScriptComponents;

typedef struct Dialect Dialect;

typedef struct {
    const Dialect *dialect;
    const Source *source;
    Diagnostics *diagnostics;
    size_t earlier_errors; /* those of other files */
    Arena *arena;
    VECTOR(ScriptLine) lines;
    const ScriptLine *first_command; /* the first line that is neither blank nor a comment, or NULL */
    const char *name;                /* the job's; NULL takes the file's */
    ScriptLine *name_line;
    const char *sweep; /* what follows `for`, or NULL */
    ScriptLine *sweep_line;
    const char *shebang;      /* a line to go before the script's own, or NULL */
    const char *declarations; /* the lines before the batch, or NULL */
    VECTOR(ScriptStatement) statements;
} Script;

static inline bool script_has_errors(const Script *script)
{
    return script->diagnostics->errors > script->earlier_errors;
}

/* Fills `lines` from the source. */
void script_cut_lines(Script *script);

/* What to write in place of an option, a command or a variable. An empty entry ends a table of these. */
typedef struct {
    const char *name, *advice;
} Advice;

/* NULL if the table lacks the name. */
const char *advice_on(const Advice *table, const char *name);
/* The last of that name, or NULL. */
ScriptOption *script_option(const ScriptOptions *options, const char *name);
/* Warns of the commands and variables that only the script's scheduler has. */
void script_warn_of_body(const Script *script);
bool script_body_mentions(const Script *script, const char *word);

/* Adds a line to the batch: a statement, or a block's start or end. `from` may be NULL. */
void script_say(Script *script, ScriptLine *from, const char *format, ...) PRINTF_LIKE(3);
/* A comment, from its `#`, as a program can hold it: a carriage return, which would end it, is spelt out. */
const char *script_comment(const Script *script, const char *comment);
/* Of the letters, digits and underscores that the text starts with. */
size_t script_name_length(const char *text);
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
