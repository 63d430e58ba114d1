/*
 * Which declaration a name refers to. The evaluator and the editor's index both declare and find names only
 * through these functions. Each keeps its own kind of declaration here, which this layer does not look into.
 */
#ifndef JSL_RESOLVE_SCOPE_H
#define JSL_RESOLVE_SCOPE_H

#include "compiler/base/map.h"
#include "compiler/syntax/ast.h"

/* Each kind of declaration has its own names. */
typedef enum {
    NAMES_VALUES, /* `let`, `param`, a template's parameter or a sweep's variable */
    NAMES_TEMPLATES,
    NAMES_TYPES,
    NAMES_SUBSYSTEMS,
    /* The rest are in no module, so `use` does not bear on them. */
    NAMES_JOBS,         /* and batches: of the batch or the program that they land in */
    NAMES_LABELS,       /* of the job or the cluster that they land in */
    NAMES_RESERVATIONS, /* of the program */
    NAMES_CLUSTERS,
    NAMES_MODULES, /* what `use` names */
    NAMES_FILES,   /* what `script "path"` or `file ... from "path"` embeds */
    NAMESPACE_COUNT
} Namespace;

enum { MODULE_NAMESPACES = NAMES_JOBS };

typedef struct Module Module;

typedef struct {
    const Statement *statement;
    Module *module;
} Import;

/* The top level of a file. */
struct Module {
    const char *name; /* as `use` writes it */
    const SyntaxTree *tree;
    Map names[MODULE_NAMESPACES];
    VECTOR(Module *) used;  /* so far, each once; the first is the prelude */
    VECTOR(Import) imports; /* what each `use` gave */
    bool incomplete; /* a declaration may have been lost to an error, so an unknown name is not blamed */
};

/* The start of every declaration of a value. */
typedef struct Binding {
    const Word *name;
    const struct Binding *outer;
} Binding;

/* What is visible at one point. A copy keeps its bindings, and sees what its module declares later too. */
typedef struct {
    Module *module;
    const Binding *bindings;       /* the nearest first */
    const Binding *outer_bindings; /* those from before the block */
    bool is_top_level;
} LexicalScope;

typedef enum { SCOPE_BLOCK, SCOPE_BRANCH } ScopeKind;

/* From here on the module sees what the other declares. `statement` is NULL for the prelude. */
void module_use(Arena *arena, Module *module, const Statement *statement, Module *used);

LexicalScope scope_of_file(Module *module);
/* Where a template's parameters are bound. `declared` is the scope that its declaration stands in. */
LexicalScope scope_of_template(const LexicalScope *declared);

/* The chosen statements of an `if` stand in its place, so the names that they declare outlive it. */
static inline bool scope_ends_names(ScopeKind kind)
{
    return kind != SCOPE_BRANCH;
}

/* Returns what `scope_leave` needs. */
static inline LexicalScope scope_enter(LexicalScope *scope, ScopeKind kind)
{
    LexicalScope outer = *scope;
    if (scope_ends_names(kind))
        *scope = (LexicalScope){outer.module, outer.bindings, outer.bindings, .is_top_level = false};
    return outer;
}

static inline void scope_leave(LexicalScope *scope, ScopeKind kind, LexicalScope outer)
{
    if (scope_ends_names(kind))
        *scope = outer;
}

/* The declaration that a new one of this name may not hide, or NULL. Counts the bindings tried in `steps`. */
void *scope_find_clash(const LexicalScope *scope, Namespace names, const char *name, uint64_t *steps);
/* For a name that has no clash. */
void scope_declare(Arena *arena, LexicalScope *scope, Namespace names, const char *name, void *declaration);

/* Goes through the declarations of one name, the nearest first. */
typedef struct {
    const Module *module;
    const Binding *binding; /* the next to try */
    Namespace names;
    const char *name;
    bool tried_own;
    uint32_t tried_used;
    const Module *owner; /* the used module that gave the last one, if one did */
    uint64_t steps;      /* bindings tried */
} Lookup;

static inline Lookup lookup_start(const LexicalScope *scope, Namespace names, const char *name)
{
    return (Lookup){scope->module, names == NAMES_VALUES ? scope->bindings : NULL, names, .name = name};
}

/* The blocks, then the file, then the files that it uses, but not those that they use. NULL at the end. */
static inline void *lookup_next(Lookup *lookup)
{
    while (lookup->binding) {
        const Binding *binding = lookup->binding;
        lookup->binding = binding->outer;
        lookup->steps++;
        if (same_text(binding->name->text, lookup->name))
            return (void *)binding;
    }
    const Module *module = lookup->module;
    void *found = lookup->tried_own ? NULL : map_get(&module->names[lookup->names], lookup->name);
    lookup->tried_own = true;
    while (!found && lookup->tried_used < module->used.count) {
        lookup->owner = module->used.items[lookup->tried_used++];
        found = map_get(&lookup->owner->names[lookup->names], lookup->name);
    }
    return found;
}

/* The next one that the last does not hide, which makes the name ambiguous: used files hide nothing. */
static inline void *lookup_rival(Lookup *lookup)
{
    return lookup->owner ? lookup_next(lookup) : NULL;
}

/* The nearest at the module's top level, or NULL. */
void *module_lookup(const Module *module, Namespace names, const char *name);
/* Every declaration in scope, hidden ones too, the nearest first. */
void scope_each(const LexicalScope *scope, Namespace names,
                void (*visit)(const char *name, const void *declaration, void *context), void *context);

#endif
