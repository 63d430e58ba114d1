/* The features of the server, each in a file of its name. methods.c says which method each answers. */
#ifndef JSL_LSP_HANDLERS_H
#define JSL_LSP_HANDLERS_H

#include "compiler/lsp/request.h"

Handler handle_code_action;

Handler handle_completion, handle_signature_help;

Handler handle_formatting;

Handler handle_hover, handle_inlay_hints;

#endif
