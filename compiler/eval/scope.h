/* The evaluator's state, and the Scope that every part of it is handed. */
#ifndef JSL_EVAL_SCOPE_H
#define JSL_EVAL_SCOPE_H

#include "compiler/base/limits.h"
#include "compiler/eval/options.h"
#include "compiler/eval/values/value.h"
#include "compiler/ir/program.h"
#include "compiler/resolve/statement.h"

typedef struct {
    Arena *arena;
    Diagnostics *diagnostics;
    const CompileOptions *options;
    Map modules; /* LoadedFile by identity */
    Module *prelude;
    Clusters clusters;
    Map reservations;                   /* Job by name */
    struct Declarations *declared_jobs; /* of every file, each after those of the files it uses */
    Map constraints, files, scripts;    /* read once, however many jobs have them */
    Map file_values;                    /* likewise: what `table`, `lines` and `glob` gave */
    Sheets sheets;
    uint64_t steps;
    size_t jobs, dependencies;
    size_t error_values; /* met so far: they leave gaps in a job without a new report */
    int use_depth;

    bool met_unknown_name;
    bool halted; /* a limit was passed, and all evaluation unwinds */
} Evaluator;

/* Copied on entering a block, so that the names declared there end with it. */
typedef struct {
    Evaluator *evaluator;
    union {
        LexicalScope lexical;
        Module *module; /* short for `lexical.module` */
    };
    struct LoadedFile *home; /* the one being read, even in a template of another: its defaults apply */
    const Origin *origin;
    Arena *scratch; /* for what the IR will not point at */
    int block_depth;
    bool in_defaults;
    int remoteness;  /* of two values for one setting, the less remote wins */
    bool shell_text; /* strings are for a shell, so `$NAME` in them is meant */
} Scope;

/* A span of the AST, as reached by this scope's calls. */
Span here(const Scope *scope, Span span);
Diagnostic *complain(const Scope *scope, Code code, Span span, const char *format, ...) PRINTF_LIKE(4);
/* Reports a limit and halts. */
void pass_limit(const Scope *scope, Span span, const char *limit, const char *advice);
void pass_step_limit(const Scope *scope, Span span);
/* Reports that `name` is declared again. */
void reject_redeclaration(const Scope *scope, Code code, const char *what, Word name, Span first);
void reject_duplicate(const Scope *scope, const char *key, Span second, Span first, const char *advice);

/* Memory counts as steps too, or the step limit would come only after gigabytes. */
enum { BYTES_PER_STEP = 12 };

/* Counts work that is about to be done; false once halted. */
static inline bool spend(const Scope *scope, Span span, uint64_t steps)
{
    Evaluator *evaluator = scope->evaluator;
    size_t bytes = evaluator->arena->used + (scope->scratch == evaluator->arena ? 0 : scope->scratch->used);
    evaluator->steps += steps < MAX_STEPS ? steps : MAX_STEPS;
    if (evaluator->steps + bytes / BYTES_PER_STEP > MAX_STEPS)
        pass_step_limit(scope, span);
    return !evaluator->halted;
}

#endif
