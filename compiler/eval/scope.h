/* The evaluator's state, and the Scope that every part of it is handed. */
#ifndef JSL_EVAL_SCOPE_H
#define JSL_EVAL_SCOPE_H

#include "compiler/eval/options.h"
#include "compiler/eval/value.h"
#include "compiler/ir/program.h"
#include "compiler/syntax/ast.h"

typedef struct Module Module;

typedef struct {
    Arena *arena;
    Diagnostics *diagnostics;
    const CompileOptions *options;
    Map modules; /* by identity */
    Module *prelude;
    Clusters clusters;
    Map reservations;                   /* Job by name */
    struct Declarations *declared_jobs; /* of every file, each after those of the files it uses */
    Map constraints, files, scripts;    /* read once, however many jobs have them */
    uint64_t steps;
    size_t jobs, dependencies;
    size_t error_values; /* met so far: they leave gaps in a job without a new report */
    int use_depth;

    bool met_unknown_name;
    bool halted; /* a limit was passed, and all evaluation unwinds */
} Evaluator;

typedef struct Binding {
    const Word *name;
    Value value;
    const struct Binding *outer;
} Binding;

/* Copied on entering a block, so that the names declared there end with it. */
typedef struct {
    Evaluator *evaluator;
    Module *module; /* whose names are seen */
    Module *home;   /* the file being read, which differs in a template of another: its defaults apply */
    const Origin *origin;
    Arena *scratch; /* for what the IR will not point at */
    const Binding *bindings;
    const Binding *outer_bindings; /* those from before the block */
    int block_depth;
    bool is_top_level, in_defaults;
    int remoteness;  /* of two values for one setting, the less remote wins */
    bool shell_text; /* strings are for a shell, so `$NAME` in them is meant */
} Scope;

/* A span of the AST, as reached by this scope's calls. */
Span here(const Scope *scope, Span span);
Diagnostic *complain(const Scope *scope, Code code, Span span, const char *format, ...) PRINTF_LIKE(4);
/* Reports a limit and halts. */
void pass_limit(const Scope *scope, Span span, const char *limit, const char *advice);
/* Counts work that is about to be done; false once halted. */
bool spend(const Scope *scope, Span span, uint64_t steps);
/* Reports that `name` is declared again. */
void reject_redeclaration(const Scope *scope, Code code, const char *what, Word name, Span first);

#endif
