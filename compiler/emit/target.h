/* What a job can be compiled to. A target first checks, which only reports, and then emits, which cannot
 * fail. */
#ifndef JSL_EMIT_TARGET_H
#define JSL_EMIT_TARGET_H

#include "compiler/base/diagnostic.h"
#include "compiler/emit/bundle.h"
#include "compiler/emit/feature.h"

typedef enum { SYNTAX_JSON_LINES, SYNTAX_JSON_INDENTED, SYNTAX_YAML } DocumentSyntax;

typedef struct {
    bool strict;
    bool lose_all;  /* --lossy */
    Strings losses; /* the kinds of --lossy=WHAT */
    DocumentSyntax syntax;
} TargetOptions;

/* The part of a program that goes to a target. */
typedef struct {
    Jobs jobs;
    Jobs reservations; /* only a system that runs jobs sees them */
} Shipment;

/* One pass of a target over one job. */
typedef struct {
    const char *name; /* of the target, as messages call it */
    const TargetOptions *options;
    Diagnostics *diagnostics; /* NULL while emitting */
    Arena *scratch;           /* freed after the job */
} Emitter;

typedef struct {
    const char *name, *summary;
    const char *strict_name; /* what messages call it under --strict; NULL if it has no such form */
    bool binary;
    void (*check)(const Emitter *emitter, const Job *job);
    void (*emit)(const Emitter *emitter, const Job *job, Text *out);
    /* A view has this instead of those two: it can say anything, and makes one text of all the jobs. */
    void (*show)(Arena *scratch, const Jobs *jobs, Text *out);
    /* A system that runs jobs has these instead of `emit`; its `check` is for what they leave open. */
    const Handling *handlings; /* by Feature */
    const char *standing;      /* for the manual: how it is tested */
    void (*bundle)(const Emitter *emitter, const Shipment *shipment, Bundle *bundle);
} Target;

/* The targets in turn, the default first, then NULL. */
const Target *target_at(size_t index);
const Target *target_named(const char *name);

/* Reports what the target cannot say. Passes over a damaged job. */
void target_check(const Target *target, const TargetOptions *options, const Job *job,
                  Diagnostics *diagnostics);
void target_check_all(const Target *target, const TargetOptions *options, const Shipment *shipment,
                      Diagnostics *diagnostics);
/* Fills the bundle with a shipment that passed the check. */
void target_bundle(const Target *target, const TargetOptions *options, const Shipment *shipment,
                   Bundle *bundle);
/* Appends a job for which target_check, with the same options, reported no error. */
void target_emit(const Target *target, const TargetOptions *options, const Job *job, Text *out);
/* Appends the jobs, which are siblings, as a target that has `show` sees them. */
void target_show(const Target *target, const Jobs *jobs, Text *out);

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
