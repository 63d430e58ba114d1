/* The methods that follow names and outline a file. */
#ifndef JSL_LSP_NAVIGATION_H
#define JSL_LSP_NAVIGATION_H

#include "compiler/lsp/names.h"
#include "compiler/lsp/request.h"

/* definition.c */
Handler handle_definition, handle_highlight;

/* references.c */
Handler handle_references;

/* An occurrence that outlasts its analysis. */
typedef struct {
    json_t *location;
    bool declares;
} Mention;

typedef struct {
    const char *name;
    const char *file;  /* for a module or an embedded file, what tells it from others */
    Map places;        /* Mention, by `place_key` */
    bool is_builtin;   /* the standard library declares it */
    bool found_a_twin; /* which may have uses in files that were searched already */
} Mentions;

/* Wherever the workspace names what the occurrence does; in the request's arena. */
Mentions find_mentions(Request *request, const Occurrence *occurrence);

/* rename.c */
Handler handle_prepare_rename, handle_rename;

/* symbols.c */
Handler handle_document_symbols, handle_workspace_symbols;

/* folding.c */
Handler handle_folding;

/* semantic_tokens.c */
Handler handle_semantic_tokens;
bool token_is_keyword(int kind);

/* In the order of the enums in semantic_tokens.c. */
#define SEMANTIC_TOKEN_OPTIONS                                                                               \
    "{\"full\": true, \"range\": true, \"legend\": {\"tokenTypes\": [\"keyword\", \"comment\", \"string\", " \
    "\"number\", \"property\", \"variable\", \"parameter\", \"function\", \"type\", \"namespace\", "         \
    "\"class\", \"enumMember\"], \"tokenModifiers\": [\"declaration\", \"defaultLibrary\"]}}"

#endif
