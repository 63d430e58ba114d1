/* The grammar takes any parts on a plain statement. A Form says which ones a given word allows. */
#ifndef JSL_EVAL_FORM_H
#define JSL_EVAL_FORM_H

#include "compiler/eval/scope.h"

enum {
    PART_ARGUMENT = 1 << 0, /* exactly one */
    PART_PAIR = 1 << 1,     /* exactly two arguments */
    PART_MORE = 1 << 2,     /* three or more */
    PART_ASSIGNMENT = 1 << 3,
    PART_PHRASE = 1 << 4,
    PART_MODIFIERS = 1 << 5,
    PART_DOCUMENT = 1 << 6,
    PART_BLOCK = 1 << 7,
    PART_ALTERNATIVES = 1 << 8,
    PART_ARGUMENTS = PART_ARGUMENT | PART_PAIR | PART_MORE,
};

typedef struct {
    const char *usage;
    unsigned allowed;
    unsigned needed; /* at least one of these, unless it is 0 */
} Form;

/* Whether the statement has the form; reports it if not. */
bool check_form(const Scope *scope, const Statement *statement, Form form);
void reject_form(const Scope *scope, const Statement *statement, const char *usage);
/* Reports the word that follows the statement's arguments as out of place. */
void reject_phrase(const Scope *scope, const Statement *statement, const char *usage);
/* The name in `WORD NAME [BLOCK]`; it has no text after an error. */
Word declared_name(const Scope *scope, const Statement *statement, Form form);

#endif
