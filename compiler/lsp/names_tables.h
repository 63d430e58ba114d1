/* What the parts of the name resolver share. */
#ifndef JSL_LSP_NAMES_TABLES_H
#define JSL_LSP_NAMES_TABLES_H

#include "compiler/lsp/names.h"

typedef struct Names Names;
typedef struct Realm Realm;
typedef VECTOR(Realm *) Realms;

/* A name whose meaning depends on what is declared further down, or on who calls the template it is in. */
typedef struct {
    Occurrence *occurrence;
    const char *name;
    VECTOR(Occurrence *) named; /* the named arguments of a call */
    Strings argument_names;
    Symbol *type; /* what the target of a `via` means if it is no label */
} Reference;

typedef VECTOR(Reference) References;

/* Jobs that may wait for each other. */
typedef struct {
    Map jobs;
    bool is_guess; /* they are in a template that nobody calls */
} Siblings;

/* The program, or the body of a job, batch, template, reservation, cluster or `defaults`. */
struct Realm {
    const Statement *statement;
    Symbols parameters, labels, jobs;
    References calls, links, waits;
    Realms templates, inner;
    const Map *visible_labels; /* both as of where it was first put in place */
    const Siblings *siblings;
    uint32_t stamp;
    bool is_template, is_called, is_active;
};

/* Every Symbol is the start of one of these. */
typedef struct Declared {
    Symbol symbol;
    Realm *realm;              /* its body */
    struct Declared *namesake; /* the file's next template of that name */
} Declared;

/* The stretch of a file in which a name means a value. */
typedef struct Extent {
    Symbol *symbol;
    struct Extent *hidden;
    const void *block;
    uint32_t from, to;
    bool is_conditional; /* only some branches of an `if` declare it */
} Extent;

typedef VECTOR(Extent *) Extents;

typedef struct NamedFile {
    Names *names;
    const SyntaxTree *tree;
    Symbol *symbol; /* the module */
    VECTOR(struct NamedFile *) used;
    Map declared[SYMBOL_KIND_COUNT]; /* Symbol; but Extent for values */
    Extents extents, open_extents;
    Realms realms; /* outer before inner */
    VECTOR(Occurrence *) found;
    Occurrences occurrences; /* those found, once they are settled and sorted */
    VECTOR(Span) unread;     /* the headers of broken statements */
} NamedFile;

/* Has the files read as if each name at one of the `places` were spelt anew. */
typedef struct {
    const char *old_name, *new_name;
    const Map *places; /* by `place_key` */
} Respelling;

struct Names {
    Arena *arena;
    const Respelling *respelling;
    Map files; /* NamedFile, by identity; each comes after those it uses */
    NamedFile *own;
    Realm program;
    Map reservations;
    References withins;
    uint32_t stamp, steps;
};

/* names.c */
Names *names_of(Analysis *analysis);
Names *names_resolve(Arena *arena, const Analysis *analysis, const Respelling *respelling);
const Occurrence *occurrence_in(const Occurrences *occurrences, uint32_t offset);
/* The same in every analysis that reads the file. */
const char *place_key(Arena *arena, Span span);

/* names_scope.c */
void make_twins(Symbol *a, Symbol *b);
/* Enters the symbol, or makes it a twin of the one that has its name. */
void enter_symbol(Arena *arena, Map *table, Symbol *symbol);
Realm *realm_of(const Symbol *symbol);
/* In the file, then in those it uses. A value is found as of where the walk has come to. */
Symbol *find_symbol(const NamedFile *file, SymbolKind kind, const char *name);
Extent *open_extent(NamedFile *file, Symbol *value, const void *block, uint32_t from);
/* Ends all but the first `kept` of the open ones, and returns them. */
Extents close_extents(NamedFile *file, uint32_t kept, uint32_t to);
/* Lets what the two branches of an `if` declared outlive it. */
void join_branches(NamedFile *file, const Extents branches[2], uint32_t from);

/* Where the walk through a file has come to. */
typedef struct {
    NamedFile *file;
    Realm *realm;
    const void *block; /* in which a `let` lasts */
    const Statement *statement;
    bool in_resource;
} Walk;

/* names_note.c */
/* The word as it is to be read; see Respelling. */
const char *spelling(const Walk *walk, Word word);
/* The text of a name, or of a string with nothing inserted, and its place within the quotes. */
Word literal_word(const Expr *expr);
Occurrence *note_use(const Walk *walk, SymbolKind kind, Span span, Symbol *symbol);
/* Notes a use of what `find_symbol` gives. */
void note_name(const Walk *walk, SymbolKind kind, Word name);
Symbol *note_declaration(const Walk *walk, SymbolKind kind, Word name);
/* `call` may be NULL. */
Reference note_reference(const Walk *walk, SymbolKind kind, Word name, const Expr *call);
/* The values in an expression, which may be NULL. */
void note_values(const Walk *walk, const Expr *expr);
/* Likewise, but a bare name stands for itself. */
void note_key(const Walk *walk, const Expr *key);
void note_module(const Walk *walk);
void note_embedded(const Walk *walk, const Expr *path);

/* names_request.c: the header of a statement that may stand in a job or a cluster. */
void note_request(const Walk *walk);

/* names_walk.c */
void walk_names(NamedFile *file);

/* names_link.c */
void link_calls(NamedFile *file, Realm *realm);
void link_program(Names *names);

#endif
