/* The built-in functions. */
#ifndef JSL_EVAL_VALUES_FUNCTION_H
#define JSL_EVAL_VALUES_FUNCTION_H

#include "compiler/eval/scope.h"

/* No argument is an error, and they are as `takes` says. */
typedef Value FunctionBody(const Scope *scope, const Expr *call, const Value *arguments);

typedef struct {
    const char *name, *form, *doc;
    /* `s` for a string and `v` for any value. After the last, `?` if it may be left out, or `+` if repeated.
     */
    const char *takes;
    FunctionBody *apply;
} Function;

/* The functions in turn, then NULL. */
const Function *function_at(size_t index);
bool function_is_variadic(const Function *function);

/* from_text.c */
FunctionBody function_number, function_json;
/* Whether `number` would give one. */
bool spells_size_or_time(const char *text);

/* list.c */
FunctionBody function_unique;

/* on_text.c */
FunctionBody function_basename, function_dirname, function_stem, function_split, function_join,
    function_replace, function_quote;

/* ../files/ */
FunctionBody function_table, function_lines, function_glob;

#endif
