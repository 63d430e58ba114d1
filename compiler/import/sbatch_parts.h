/*
 * Directives become words, and words options. Each option is then said in the language if it can be, and
 * otherwise passed on as `option slurm`.
 */
#ifndef JSL_IMPORT_SBATCH_PARTS_H
#define JSL_IMPORT_SBATCH_PARTS_H

#include "compiler/import/sbatch.h"

typedef struct {
    const char *name;  /* in full, as `--time`; as written if Slurm does not know it */
    const char *value; /* or NULL */
    Span span;
    ScriptLine *line;
    bool is_known;
    bool is_done;       /* it was said, overridden or refused, so it is not passed on */
    const char *advice; /* what would travel instead, if it is passed on */
} SbatchOption;

/* The options of a job, or of one component of a heterogeneous job. */
typedef struct {
    Script *script;
    VECTOR(SbatchOption) options;
} Sbatch;

typedef VECTOR(Sbatch) SbatchComponents;

/* sbatch_words.c: takes the directives out of the script. There is at least one component. */
SbatchComponents sbatch_read_directives(Script *script);
/* As a word of a directive. */
const char *sbatch_spell(Arena *arena, const SbatchOption *option);

/* sbatch_options.c */
typedef struct {
    const char *text;
    Span span;
    ScriptLine *line;
} SbatchWord;

/* Each is after the last of its name, unless repeats add up. */
Sbatch sbatch_read_options(Script *script, const SbatchWord *words, size_t count);
/* The one that holds, or NULL. */
SbatchOption *sbatch_find(const Sbatch *sbatch, const char *name);
/* Reports a value that sbatch would refuse, or the placeholder in it. */
void sbatch_reject(const Sbatch *sbatch, SbatchOption *option, const char *wanted);

/* sbatch_values.c: each reader is false for what sbatch refuses. */
/* Reads digits and moves past them. */
bool sbatch_read_number(const char **text, int64_t *number);
/* With an optional `k` or `m`, and nothing after that. */
bool sbatch_read_count(const char *text, int64_t *count);
bool sbatch_read_mebibytes(const char *text, int64_t *mebibytes);
/* 0 is unlimited. */
bool sbatch_read_seconds(const char *text, int64_t *seconds);
const char *sbatch_duration(Arena *arena, int64_t seconds);
/* The parts between separators, empty ones too. */
Strings sbatch_split(Arena *arena, const char *text, char separator);

/* These say what they can of the options, and mark those as done. */
void sbatch_say_array(const Sbatch *sbatch);
void sbatch_say_settings(const Sbatch *sbatch);
void sbatch_say_stream(const Sbatch *sbatch, SbatchOption *option, const char *word);
void sbatch_say_resources(const Sbatch *sbatch, bool is_alone);

/* sbatch_body.c */
bool sbatch_body_mentions(const Script *script, const char *word);
void sbatch_warn_of_body(const Script *script);

#endif
