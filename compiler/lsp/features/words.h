/*
 * The docs of the words that no other table has. For the others see `setting_at`, `function_at`, the table in
 * compiler/eval/clusters/cluster.h, and the comments in stdlib/. Docs are Markdown with nothing but `code` in
 * them.
 */
#ifndef JSL_LSP_FEATURES_WORDS_H
#define JSL_LSP_FEATURES_WORDS_H

#include "compiler/base/quantity.h"

/* Where a word has its meaning. One spelling may have a row for each of several. */
typedef enum {
    WORD_DECLARATION, /* starts a statement at the top of a file */
    WORD_ANYWHERE,    /* starts a statement in a job or outside one */
    WORD_IN_JOB,      /* starts a statement in a job */
    WORD_IN_TYPE,
    WORD_IN_SUBSYSTEM,
    WORD_MEASURE,   /* after `pool` */
    WORD_MODIFIER,  /* after a resource's count */
    WORD_PHRASE,    /* later in some other statement */
    WORD_CONDITION, /* after `after` */
    WORD_OPERATOR,
    WORD_CONSTANT,
} WordRole;

typedef struct {
    const char *name;
    WordRole role;
    const char *form, *doc;
} WordDoc;

/* The words in turn, then NULL. */
const WordDoc *word_doc_at(size_t index);
/* NULL if the word has no such role. */
const WordDoc *word_doc_named(const char *name, WordRole role);
/* Such as "Gibibytes: 1024 MiB." */
const char *unit_doc(Arena *arena, const Unit *unit);

#endif
