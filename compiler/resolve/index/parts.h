/* What the parts of the indexer share. */
#ifndef JSL_RESOLVE_INDEX_PARTS_H
#define JSL_RESOLVE_INDEX_PARTS_H

#include "compiler/resolve/index/index.h"

typedef struct Body Body;
typedef VECTOR(Body *) Bodies;

/* A name whose meaning depends on what is declared further down, or on who calls the template it is in. */
typedef struct Reference {
    Occurrence *occurrence;
    const char *name;
    VECTOR(struct Reference) arguments; /* the named ones */
    const Expr *target;                 /* of a `via` */
    Symbol *type;                       /* that has the target's name */
} Reference;

typedef VECTOR(Reference) References;

/* Jobs that may wait for each other. */
typedef struct {
    Map jobs;
    bool is_guess; /* they are in a template that nobody calls */
} Siblings;

/* The program, or the body of a job, batch, template, reservation, cluster or `defaults`. */
struct Body {
    const Statement *statement;
    Symbols parameters, labels, jobs;
    References calls, links, waits;
    Bodies templates, inner;
    const Map *visible_labels; /* both as of where it was first put in place */
    const Siblings *siblings;
    uint32_t stamp;
    bool is_template, is_called, is_active;
};

/* What the indexer declares in a scope. The branches of an `if` share it. */
typedef struct {
    Binding binding;
    Symbol *first;
    struct Extent *extent; /* NULL while the walk is in a branch that lacks it */
} Entry;

/* The stretch of a file in which an entry means one symbol. */
typedef struct Extent {
    Entry *entry;
    Symbol *symbol;
    struct Extent *earlier;
    uint32_t from, to;
    bool is_conditional; /* only some branches of an `if` declare it */
} Extent;

typedef VECTOR(Extent *) Extents;

typedef struct Indexer {
    Arena *arena;
    Index *index;
    bool (*is_setting)(const char *word);
    const Respelling *respelling;
    Body program;
    Map reservations;
    References withins;
    uint32_t stamp, link_steps;
    uint64_t lookup_steps;
} Indexer;

typedef struct {
    IndexedFile indexed; /* first, so that Index.files holds both */
    Module module;       /* of Entry */
    const Module *evaluated;
    Symbol symbol;
    Map clusters;
    const Statement *first_call; /* at the top level, or NULL */
    Extents extents, open_extents;
    Bodies bodies; /* outer before inner */
    VECTOR(Occurrence *) found;
} File;

/* Where the walk through a file has come to. */
typedef struct {
    Indexer *indexer;
    File *file;
    LexicalScope *scope;
    Body *body;
    const Statement *statement;
    bool in_resource;
} Walk;

/* index.c */
File *index_file(Indexer *indexer, const Module *evaluated);

/* symbol.c */
void make_twins(Symbol *a, Symbol *b);
/* Enters the symbol in a table that is no scope, or makes it a twin of the one that has its name. */
void enter_symbol(Arena *arena, Map *table, Symbol *symbol);
void declare_symbol(const Walk *walk, Symbol *symbol, uint32_t from);
/* As of where the walk has come to. */
Symbol *find_symbol(const Walk *walk, Namespace kind, const char *name);
/* Ends all but the first `kept` of the open ones, and returns them. */
Extents close_extents(const Walk *walk, uint32_t kept, uint32_t to);
/* Lets what the two branches of an `if` declared go on after it. */
void join_branches(const Walk *walk, const Extents branches[2], uint32_t from);

/* note.c */
/* The word as it is to be read; see Respelling. */
const char *spelling(const Walk *walk, Word word);
/* Notes a use of what `find_symbol` gives. */
void note_name(const Walk *walk, Namespace kind, Word name);
Symbol *note_declaration(const Walk *walk, Namespace kind, Word name);
/* The values in an expression, which may be NULL. */
void note_values(const Walk *walk, const Expr *expr);
void note_call(const Walk *walk, const Expr *call);
void note_import(const Walk *walk);
/* The header of a resource, a setting, a `via` or an `after`. */
void note_header(const Walk *walk);

/* walk.c */
void walk_file(Indexer *indexer, File *file);

/* link.c */
void link_program(Indexer *indexer);

#endif
