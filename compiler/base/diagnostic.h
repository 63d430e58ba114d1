/* A diagnostic is data. The terminal, JSON and the editor only render it. */
#ifndef JSL_BASE_DIAGNOSTIC_H
#define JSL_BASE_DIAGNOSTIC_H

#include "compiler/base/map.h"
#include "compiler/base/source.h"

typedef enum { SEVERITY_ERROR, SEVERITY_WARNING } Severity;

typedef enum {
#define CODE(id, name, severity, rule) id,
#include "compiler/base/codes.def"
#undef CODE
    CODE_COUNT
} Code;

typedef struct {
    const char *name;
    Severity severity;
    const char *rule; /* one sentence, the first note of every diagnostic with this code */
} CodeInfo;

const CodeInfo *code_info(Code code);
const char *severity_name(Severity severity);

/* More to know; about another place if `span` is one. */
typedef struct {
    Span span;
    const char *message;
} Note;

/* What to do. With a `replacement` for `span` it can be applied as it is; without, it is advice. */
typedef struct {
    const char *message;
    Span span;
    const char *replacement;
} Fix;

typedef struct {
    Code code;
    Severity severity;
    Span span;
    const char *message;
    VECTOR(Note) notes;
    VECTOR(Fix) fixes;
    Arena *arena;
} Diagnostic;

/* Set `arena` and leave the rest zeroed. */
typedef struct {
    Arena *arena;
    VECTOR(Diagnostic *) list;
    size_t errors; /* with repeats, so a pass can tell whether its own work failed */
    Map seen, allowed;
} Diagnostics;

/*
 * Returns NULL for a repeat, as from another job of a sweep, and once there are too many. The functions
 * that add to a diagnostic accept NULL.
 */
Diagnostic *report(Diagnostics *diagnostics, Code code, Span span, const char *format, ...) PRINTF_LIKE(4);
Diagnostic *vreport(Diagnostics *diagnostics, Code code, Span span, const char *format, va_list arguments)
    VPRINTF_LIKE(4);

void add_note(Diagnostic *diagnostic, const char *format, ...) PRINTF_LIKE(2);
void add_note_at(Diagnostic *diagnostic, Span span, const char *format, ...) PRINTF_LIKE(3);
void add_advice(Diagnostic *diagnostic, const char *format, ...) PRINTF_LIKE(2);
/* An empty `span` inserts; an empty `replacement` deletes. With no place it is advice. */
void add_fix(Diagnostic *diagnostic, Span span, const char *replacement, const char *format, ...)
    PRINTF_LIKE(4);
/* "did you mean ...?", unless `word` is NULL. */
void add_suggestion(Diagnostic *diagnostic, Span span, const char *word);
/* Likewise, but with the advice if `word` is NULL. */
void suggest_or_advise(Diagnostic *diagnostic, Span span, const char *word, const char *advice);

/* Silences a warning within the span, and in the templates called there. Give a file's spans in order. */
void diagnostics_allow(Diagnostics *diagnostics, Code code, Span span);
/* Turns the warnings so far into errors. */
void diagnostics_deny_warnings(Diagnostics *diagnostics);

/* Orders by file, as first blamed, and then by place. */
void diagnostics_sort(Diagnostics *diagnostics);

#endif
