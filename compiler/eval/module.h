/* A file's declarations, and how names are found among them. */
#ifndef JSL_EVAL_MODULE_H
#define JSL_EVAL_MODULE_H

#include "compiler/eval/scope.h"

/* Each kind of declaration has its own names. */
typedef enum {
    NAMES_VALUES,     /* Binding */
    NAMES_TYPES,      /* Type */
    NAMES_SUBSYSTEMS, /* Subsystem */
    NAMES_TEMPLATES,  /* Declaration */
    NAMESPACE_COUNT
} Namespace;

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

struct Module {
    const char *name; /* as `use` writes it */
    const SyntaxTree *tree;
    Map names[NAMESPACE_COUNT];
    VECTOR(Module *) used;
    Declarations types, jobs, defaults, clusters, reservations;
    bool loading;
    bool incomplete; /* a declaration may have been lost to an error, so an unknown name is not blamed */
};

/* module.c */
/* Parses the source and evaluates its declarations, but not its jobs. */
Module *module_load(Evaluator *evaluator, const Source *source, const char *name);
Module *module_builtin(Evaluator *evaluator, const char *name);
void evaluate_use(Scope *scope, const Statement *statement);
/* In the scope's own file, then in those it uses and the prelude; NULL if there is none. */
void *module_find(const Scope *scope, Namespace names, Word name);
void module_offer(const Module *module, Namespace names, Nearest *nearest);
/* Where a new `use` line goes, in a file that has a statement. */
Span place_for_use(const SyntaxTree *tree);
/* If a module of the standard library declares the name, adds the fix of using it and returns true. */
bool suggest_use(const Scope *scope, Diagnostic *unknown, Namespace names, const char *name);
/* Adds the best fix there is for a name that `module_find` did not know, or else the `advice`. */
void suggest_name(const Scope *scope, Diagnostic *unknown, Namespace names, Word name, const char *advice);

/* top_level.c */
void declare_all(Scope *scope, const Block *block);
bool is_declaration_word(const char *word);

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
