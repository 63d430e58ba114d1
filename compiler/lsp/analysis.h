/* One file as the compiler sees it, with the editor's unsaved buffers in place of what is on disk. */
#ifndef JSL_LSP_ANALYSIS_H
#define JSL_LSP_ANALYSIS_H

#include "compiler/eval/module.h"

typedef struct Server Server;

/* All of it is in `arena`, and lasts until this file or one that it reads changes. */
typedef struct {
    Arena arena;
    const Source *source;
    const SyntaxTree *tree;
    const Program *program; /* of a large sweep, only the first jobs are made; see `Sweep.is_sample` */
    Diagnostics diagnostics;
    Insight insight;
    Strings paths;       /* the identities of the files and links that it tried to read */
    struct Names *names; /* see names.h; made when first wanted */
} Analysis;

/* Compiles the file at an absolute path, open or not, as fast as typing needs. NULL if it cannot be read. */
Analysis *analysis_new(Server *server, const char *path);
void analysis_free(Analysis *analysis);

#endif
