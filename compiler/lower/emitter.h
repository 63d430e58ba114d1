/* One pass over a job on its way out of the IR, and how it reports what cannot be said. */
#ifndef JSL_LOWER_EMITTER_H
#define JSL_LOWER_EMITTER_H

#include "compiler/base/diagnostic.h"
#include "compiler/base/text.h"
#include "compiler/ir/program.h"

typedef enum { SYNTAX_JSON_LINES, SYNTAX_JSON_INDENTED, SYNTAX_YAML } DocumentSyntax;

/* Advice on how not to lose that kind of thing, or NULL. */
typedef const char *Remedy(const char *kind);

typedef struct {
    bool strict;
    bool lose_all;  /* --lossy */
    Strings losses; /* the kinds of --lossy=WHAT */
    DocumentSyntax syntax;
    Remedy *remedy; /* the target's own, or NULL */
} TargetOptions;

/* One pass of a target over one job. */
typedef struct {
    const char *name; /* of the target, as messages call it */
    const TargetOptions *options;
    Diagnostics *diagnostics; /* NULL while emitting */
    Arena *scratch;           /* freed after the job */
} Emitter;

/* Something that a target cannot say. */
typedef struct {
    const char *kind;    /* the word for --lossy=WHAT */
    const char *outcome; /* what --lossy does instead: "it is left out" */
    Span span;
} Loss;

/*
 * Reports "TARGET cannot say ...": an error, or a warning if that kind may be lost. Either way the caller
 * goes on to bring about the outcome, so that checking and emitting take the same path.
 */
Diagnostic *report_loss(const Emitter *emitter, Loss loss, const char *format, ...) PRINTF_LIKE(3);
/* Reports what no --lossy can mend. */
Diagnostic *report_refusal(const Emitter *emitter, Code code, Span span, const char *format, ...)
    PRINTF_LIKE(4);

#endif
