/* One file as the compiler sees it, with the editor's unsaved buffers in place of what is on disk. */
#ifndef JSL_LSP_WORKSPACE_ANALYSIS_H
#define JSL_LSP_WORKSPACE_ANALYSIS_H

#include "compiler/eval/module.h"
#include "compiler/resolve/index/index.h"

typedef struct Server Server;

/* All of it is in `arena`, and lasts until this file or one that it reads changes. */
typedef struct {
    Arena arena;
    Server *server;
    const Source *source;
    const SyntaxTree *tree;
    const Program *program; /* of a large sweep, only the first jobs are made; see `Sweep.is_sample` */
    Diagnostics diagnostics;
    Insight insight;
    Strings paths;    /* the identities of the files and links that it tried to read */
    Strings searched; /* and of the folders in which `glob` looked */
    Index *index;     /* made when first wanted; see `index_of` */
} Analysis;

void analysis_free(Analysis *analysis);

const Index *index_of(Analysis *analysis);
/* A new one, in `arena`. */
Index *index_respelled(Arena *arena, const Analysis *analysis, const Respelling *respelling);
/* Those of the analysis's own file, in order. */
const Occurrences *occurrences_of(Analysis *analysis);
const Occurrence *occurrence_at(Analysis *analysis, uint32_t offset);

#endif
