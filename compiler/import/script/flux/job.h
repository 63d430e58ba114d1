/* What the options of `flux batch` say, as a batch. */
#ifndef JSL_IMPORT_SCRIPT_FLUX_JOB_H
#define JSL_IMPORT_SCRIPT_FLUX_JOB_H

#include "compiler/import/script/parts.h"

typedef struct {
    Diagnostics *diagnostics;
    Arena *arena;
    const ScriptOptions *options;
    Job *job;
    json_t *attributes, *config; /* later options merge into these */
} FluxBatch;

/* script.c */
void flux_translate(Script *script, const ScriptComponents *components);
/* Gives the job its settings. */
void flux_apply_settings(FluxBatch *batch);

void flux_bad_value(FluxBatch *batch, const ScriptOption *option, const char *wanted);
/* The option as one word of a shell. */
const char *flux_option_word(Arena *arena, const ScriptOption *option);
/* Makes it an `option flux`. With `instead`, warns that other systems will go without it. */
void flux_pass_on(FluxBatch *batch, const ScriptOption *option, const char *instead);

/* resources.c: the statements of the request; a shape may need `declarations` too. */
const char *flux_request(FluxBatch *batch, const char **declarations);
/* keyed.c: these take all of --env, --env-remove and --env-file; and one option each. */
void flux_apply_environment(FluxBatch *batch);
void flux_apply_attribute(FluxBatch *batch, const ScriptOption *option);
void flux_apply_config(FluxBatch *batch, const ScriptOption *option);
void flux_apply_file(FluxBatch *batch, const ScriptOption *option);

#endif
