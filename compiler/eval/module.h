/* A file's declarations, and what is reported when a name is looked for among them. */
#ifndef JSL_EVAL_MODULE_H
#define JSL_EVAL_MODULE_H

#include "compiler/eval/scope.h"

/* A statement that is evaluated later, in the scope where it stood. */
typedef struct {
    const Statement *statement;
    Scope scope;
    bool is_broken; /* already reported */
} Declaration;

typedef struct Declarations {
    Declaration *items;
    uint32_t count, capacity;
} Declarations;

/* Its module declares a BoundValue, a Declaration of a template, a Type or a Subsystem. */
typedef struct LoadedFile {
    Module module;
    Declarations types, jobs, defaults, clusters, reservations;
    bool loading;
} LoadedFile;

static inline const LoadedFile *file_of(const Module *module)
{
    return (const LoadedFile *)module;
}

/* module.c */
/* Parses the source and evaluates its declarations, but not its jobs. */
Module *module_load(Evaluator *evaluator, const Source *source, const char *name);
Module *module_builtin(Evaluator *evaluator, const char *name);
void evaluate_use(Scope *scope, const Statement *statement);
/* NULL if no declaration has that name here. Reports a name that is ambiguous. */
void *find_name(const Scope *scope, Namespace names, Word name);
/* The declaration that forbids a new one of that name here, or NULL. */
void *find_clash(const Scope *scope, Namespace names, const char *name);
void offer_names(const Scope *scope, Namespace names, Nearest *nearest);
/* Where a new `use` line goes, in a file that has a statement. */
Span place_for_use(const SyntaxTree *tree);
/* If a module of the standard library declares the name, adds the fix of using it and returns true. */
bool suggest_use(const Scope *scope, Diagnostic *unknown, Namespace names, const char *name);
/* Adds the best fix there is for a name that `find_name` did not know, or else the `advice`. */
void suggest_name(const Scope *scope, Diagnostic *unknown, Namespace names, Word name, const char *advice);

/* top_level.c */
void declare_all(Scope *scope, const Block *block);

/* template.c */
void declare_template(Scope *scope, const Statement *statement);

/* type.c */
void declare_type(Scope *scope, const Statement *statement);
void declare_subsystem(Scope *scope, const Statement *statement);
/* Reads a type's block, once all of the file's types have their names. */
void define_type(const Declaration *declaration);
/* Both report an unknown name. */
const Type *find_type(const Scope *scope, Word name);
const Subsystem *find_subsystem(const Scope *scope, Word name);

#endif
