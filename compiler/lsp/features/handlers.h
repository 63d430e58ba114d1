/* The features of the server, each in a file of its name. protocol/methods.c says which method each answers.
 */
#ifndef JSL_LSP_FEATURES_HANDLERS_H
#define JSL_LSP_FEATURES_HANDLERS_H

#include "compiler/lsp/protocol/request.h"

Handler handle_completion, handle_signature_help, handle_hover, handle_inlay_hints;
Handler handle_definition, handle_highlight, handle_references, handle_prepare_rename, handle_rename;
Handler handle_document_symbols, handle_workspace_symbols, handle_folding, handle_semantic_tokens;
Handler handle_code_action, handle_formatting;

/* references.c: an occurrence that outlasts its analysis. */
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

/* semantic_tokens.c */
bool token_is_keyword(int kind);
extern const char semantic_token_options[];

#endif
