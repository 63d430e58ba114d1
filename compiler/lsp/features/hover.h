/* The parts of a hover. Each adds paragraphs to it, or nothing if it has nothing to say. */
#ifndef JSL_LSP_FEATURES_HOVER_H
#define JSL_LSP_FEATURES_HOVER_H

#include "compiler/lsp/protocol/request.h"
#include "compiler/lsp/workspace/sites.h"

typedef struct {
    Arena *arena;
    Analysis *analysis;
    bool markdown;
    Text text;
} Hover;

/* hover_text.c */
void hover_code(Hover *hover, const char *code);
/* Only `code` is markup in it: all else stays text, whoever wrote it. */
void hover_say(Hover *hover, const char *format, ...) PRINTF_LIKE(2);
/* For the standard library's own Markdown. */
void hover_markdown(Hover *hover, const char *markdown);

/* hover_word.c: a keyword, setting, function or amount. `site` is the last that starts before it. */
void hover_token(Hover *hover, const Site *site, const Token *token);

/* hover_totals.c */
void hover_resource(Hover *hover, const Site *site);
void hover_jobs(Hover *hover, const Jobs *jobs);

#endif
