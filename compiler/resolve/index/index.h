/*
 * Every symbol of a program and every reference to it, for an editor. It follows the rules of scope.h into
 * all that is written, so it also holds in a template that is never called, a branch that is not taken and a
 * file with mistakes.
 */
#ifndef JSL_RESOLVE_INDEX_H
#define JSL_RESOLVE_INDEX_H

#include "compiler/resolve/statement.h"

typedef struct Symbol Symbol;

struct Symbol {
    Namespace kind;
    const char *name;           /* of an embedded file, its absolute path */
    Span span;                  /* the declared name, less any quotes; a module's start; none for a file */
    const SyntaxTree *tree;     /* that declares it; NULL for an embedded file */
    const Statement *statement; /* that declares it, perhaps a broken one; NULL for a module or a file */
    const Expr *parameter;      /* its EXPR_BINDING, if it is a parameter, or a variable in `statement` */
    Symbol *twin, *next_twin;   /* see `symbol_leader`: toward the leader, and round all of them */
    struct Body *body;          /* or NULL */
};

typedef VECTOR(Symbol *) Symbols;

/* A name in the source. Keywords, settings, keys and built-in functions are none. */
typedef struct {
    Span span;
    Namespace kind;
    Symbol *symbol; /* NULL if the name is unknown */
    bool declares;
} Occurrence;

typedef VECTOR(Occurrence) Occurrences;

typedef struct {
    const SyntaxTree *tree;
    Occurrences occurrences; /* in order */
    VECTOR(Span) unread;     /* the headers of broken statements */
} IndexedFile;

typedef struct {
    Map files; /* IndexedFile, by identity; each comes after those it uses */
    IndexedFile *own;
    bool is_partial; /* it took too many steps, and some names were left unknown */
    struct Indexer *indexer;
} Index;

/* Has the files read as if each name at one of the `places` were spelt anew. */
typedef struct {
    const char *old_name, *new_name;
    const Map *places; /* by `place_key` */
} Respelling;

/* The evaluated `module` tells which file each `use` gave. `respelling` may be NULL. */
Index *index_build(Arena *arena, const Module *module, bool (*is_setting)(const char *word),
                   const Respelling *respelling);
/* The one that holds the offset or ends at it; NULL if there is none. */
const Occurrence *occurrence_in(const Occurrences *occurrences, uint32_t offset);
/* What a name could mean at an offset of the own file: the nearest first, and none that is hidden. */
Symbols symbols_visible(const Index *index, Arena *arena, Namespace kind, uint32_t offset);
/* Its doc comment, or NULL. A parameter has none of its own. */
const char *symbol_doc(Arena *arena, const Symbol *symbol);
/*
 * One use may mean several declarations, such as a `let` in each branch of an `if`. They are twins, and
 * this gives the same one for all of them.
 */
Symbol *symbol_leader(Symbol *symbol);
/* The same in every index that has the file. */
const char *place_key(Arena *arena, Span span);

#endif
