/* What a statement declares, and what each name in it refers to. */
#ifndef JSL_RESOLVE_STATEMENT_H
#define JSL_RESOLVE_STATEMENT_H

#include "compiler/resolve/scope.h"

/* How far from the top level a declaration may stand. */
typedef enum { AT_TOP_LEVEL, IN_TEMPLATE, IN_BODY } Nesting;

typedef struct {
    const char *word;
    Namespace names; /* NAMESPACE_COUNT if it has no name */
    Nesting nesting;
    bool is_keyword; /* so no type has its name */
} DeclarationWord;

/* The words in turn, then NULL. */
const DeclarationWord *declaration_word_at(size_t index);
/* NULL if the statement does not start as a declaration. */
const DeclarationWord *declaration_word_of(const Statement *statement);
/* Whether it starts a declaration that no job can hold. */
bool is_declaration_word(const char *word);
/* These two hold for a broken statement too, if it got as far as its name. */
bool declares_job(const Statement *statement);
bool declares_broken_value(const Statement *statement);
/* Whether a statement of a file's own block is visible above itself. */
bool is_hoisted(const Statement *statement);

/* What a bare name means in one place of a statement. Any other expression there is computed. */
typedef enum {
    OPERAND_VALUE,
    OPERAND_PATH,     /* a value too, which names a file to embed */
    OPERAND_DURATION, /* a value too, unless it `means_unlimited` */
    OPERAND_KEY,      /* itself */
    OPERAND_LABEL,
    OPERAND_VIA_TARGET,
    OPERAND_TYPE,
    OPERAND_JOB,
    OPERAND_RESERVATION,
} OperandRole;

typedef void OperandVisitor(const Expr *operand, OperandRole role, void *context);
/* Each expression of the header. `setting` is the first word if that is known to be a setting, or NULL. */
void visit_operands(const Statement *statement, const char *setting, OperandVisitor *visit, void *context);

/* As a duration; no value hides it. */
bool means_unlimited(const char *name);
/* Of the job that a target of `after` names: `sim.1` is one of `sim`. */
Word job_name_in(Arena *arena, Word target);
/* Whether the target of a `via` in a job is to be looked for among the types. */
bool via_names_type(const Expr *target, bool is_label);

#endif
