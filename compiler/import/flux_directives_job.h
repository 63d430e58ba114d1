/* What the options of `flux batch` say, as a batch. */
#ifndef JSL_IMPORT_FLUX_DIRECTIVES_JOB_H
#define JSL_IMPORT_FLUX_DIRECTIVES_JOB_H

#include "compiler/import/flux_directives_options.h"
#include "compiler/import/script_parts.h"
#include "compiler/ir/program.h"

typedef struct {
    Diagnostics *diagnostics;
    Arena *arena;
    const FluxOptions *options;
    Job *job;
    json_t *attributes, *config; /* later options merge into these */
} FluxBatch;

/* Gives the job its settings. */
void flux_apply_settings(FluxBatch *batch);

void flux_bad_value(FluxBatch *batch, const FluxOption *option, const char *wanted);
/* The option as one word of a shell. */
const char *flux_option_word(Arena *arena, const FluxOption *option);
/* Makes it an `option flux`. With `instead`, warns that other systems will go without it. */
void flux_pass_on(FluxBatch *batch, const FluxOption *option, const char *instead);

/* flux_directives_resources.c: the statements of the request; a shape may need `declarations` too. */
const char *flux_request(FluxBatch *batch, const char **declarations);
/* flux_directives_body.c: warns of what the script's commands need Flux for. */
void flux_warn_of_body(const Script *script);
/* flux_directives_keyed.c: these take all of --env, --env-remove and --env-file; and one option each. */
void flux_apply_environment(FluxBatch *batch);
void flux_apply_attribute(FluxBatch *batch, const FluxOption *option);
void flux_apply_config(FluxBatch *batch, const FluxOption *option);
void flux_apply_file(FluxBatch *batch, const FluxOption *option);

#endif
