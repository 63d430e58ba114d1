/*
 * What each name in a file means. It is read from the syntax trees, by the evaluator's rules, so it also
 * holds in a template that is never called, a branch that is not taken and a file with mistakes. All of it
 * is in the analysis's arena, and made when first wanted.
 */
#ifndef JSL_LSP_NAMES_H
#define JSL_LSP_NAMES_H

#include "compiler/lsp/analysis.h"

/* Each kind has its own names. */
typedef enum {
    SYMBOL_VALUE, /* `let`, `param`, a template's parameter or a sweep's variable */
    SYMBOL_TEMPLATE,
    SYMBOL_TYPE,
    SYMBOL_SUBSYSTEM,
    SYMBOL_JOB, /* or batch */
    SYMBOL_LABEL,
    SYMBOL_RESERVATION,
    SYMBOL_CLUSTER,
    SYMBOL_MODULE, /* what `use` names */
    SYMBOL_FILE,   /* what `script "path"` or `file ... from "path"` embeds */
    SYMBOL_KIND_COUNT
} SymbolKind;

typedef struct Symbol Symbol;

struct Symbol {
    SymbolKind kind;
    const char *name;           /* of an embedded file, its absolute path */
    Span span;                  /* the declared name, less any quotes; a module's start; none for a file */
    const SyntaxTree *tree;     /* that declares it; NULL for an embedded file */
    const Statement *statement; /* that declares it, perhaps a broken one; NULL for a module or a file */
    const Expr *parameter;      /* its EXPR_BINDING, if it is a parameter or variable of `statement` */
    Symbol *twin;               /* see `symbol_leader` */
};

typedef VECTOR(Symbol *) Symbols;

/* A name in the source. Keywords, settings, keys and built-in functions are none. */
typedef struct {
    Span span;
    SymbolKind kind;
    Symbol *symbol; /* NULL if the name is unknown */
    bool declares;
    const Statement *statement; /* in whose header it stands */
} Occurrence;

typedef VECTOR(Occurrence) Occurrences;

/* Those of the analysis's own file, in order. */
const Occurrences *occurrences_of(Analysis *analysis);
/* The one that holds the offset or ends at it; NULL if there is none. */
const Occurrence *occurrence_at(Analysis *analysis, uint32_t offset);
/* What a name of that kind could mean at the offset: the nearest first, and none that is hidden. */
Symbols symbols_visible(Analysis *analysis, Arena *arena, SymbolKind kind, uint32_t offset);
/* Its doc comment, or NULL. A parameter has none of its own. */
const char *symbol_doc(Arena *arena, const Symbol *symbol);
/*
 * One use may mean several declarations, such as a `let` in each branch of an `if`. They are twins, and
 * this gives the same one for all of them.
 */
Symbol *symbol_leader(Symbol *symbol);

#endif
