/* The forms of "R" that --format chooses among. */
#ifndef JSL_CLI_ALLOCATION_FORMAT_H
#define JSL_CLI_ALLOCATION_FORMAT_H

#include "compiler/cli/command.h"
#include "jslmatch.h"

typedef enum { R_AS_RV1, R_AS_RV2, R_AS_JGF } AllocationFormat;

/* Set `cluster` and `workspace` before writing. */
typedef struct {
    AllocationFormat format;
    const jslm_cluster *cluster;
    jslm_workspace *workspace;
    jslm_buffer buffer; /* the caller frees it */
} AllocationWriter;

Status choose_allocation_format(const Arguments *arguments, AllocationFormat *format);
/* Appends one JSON value. The times are seconds since the epoch, or 0. */
void text_add_allocation(Text *text, AllocationWriter *writer, const jslm_allocation *allocation,
                         double start, double end);

#endif
