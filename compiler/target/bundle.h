/*
 * The files that carry a program to a system. Among them is the driver, `submit`, which needs no jsl:
 *
 *     submit [--dry-run] [--wait] [--record FOLDER]
 *
 * It submits the whole graph from the caller's directory and environment, or else cancels what it did submit
 * and says so. It prints `{"job": NAME, "id": ID}` for each job, one a line, and all else on standard error.
 * With --dry-run it only prints what it would do. It exits with 2 if submitting failed; after --wait, with 1
 * if a job failed (a skipped one did not). The jobs do not need the folder once it has returned.
 * With --record it is the author of that record, as docs/internals/records.md says.
 */
#ifndef JSL_TARGET_BUNDLE_H
#define JSL_TARGET_BUNDLE_H

#include "compiler/base/json.h"

#define BUNDLE_DRIVER "submit"

typedef enum {
    BUNDLE_DATA,
    BUNDLE_PROGRAM,  /* executable */
    BUNDLE_DOCUMENT, /* what the system itself reads; with no `-o`, these are printed */
} BundleFileKind;

typedef struct {
    const char *name; /* relative, and the emitter's own: never a user's text. It may name folders. */
    const char *data;
    size_t size;
    BundleFileKind kind;
} BundleFile;

typedef struct {
    Arena *arena;
    VECTOR(BundleFile) files;
} Bundle;

/* Takes the contents out of the Text. */
void bundle_add(Bundle *bundle, const char *name, BundleFileKind kind, Text *contents);

/* Copies the contents. */
void bundle_add_string(Bundle *bundle, const char *name, BundleFileKind kind, const char *contents);

/* Adds an indented document. */
void bundle_add_json(Bundle *bundle, const char *name, const json_t *document);

#endif
