/* Expressions. Each mistake is reported once, and gives an error value. */
#ifndef JSL_EVAL_VALUES_EXPRESSION_H
#define JSL_EVAL_VALUES_EXPRESSION_H

#include "compiler/eval/scope.h"

/* expression.c */
Value evaluate_expr(const Scope *scope, const Expr *expr);
/* Reports that `wanted` was needed in place of `found`, unless that is an error already. */
Value reject_value(const Scope *scope, const Expr *expr, Value found, const char *wanted);
/* If text from a file stood for another kind of value, says how to read it as one. */
bool advise_on_cell(Diagnostic *wrong, Value found);
/* A string, or an error. */
Value evaluate_string_value(const Scope *scope, const Expr *expr);
/* These give NULL or false after an error. */
const char *evaluate_string(const Scope *scope, const Expr *expr);
bool evaluate_boolean(const Scope *scope, const Expr *expr, bool *truth);
bool evaluate_seconds(const Scope *scope, const Expr *expr, double *seconds);
/* A label or a key: a name stands for itself. */
const char *evaluate_key(const Scope *scope, const Expr *expr);
/* The place for a fix that replaces an amount or a string. None if that is computed, and so may vary. */
Span literal_span(const Expr *expr);

/* interpolate.c */
Value evaluate_text(const Scope *scope, const Expr *string_or_word);
const char *value_text(const Scope *scope, Span span, Value value);
/* As `\(value)` inserts it. False after an error, or past the limit on a string. */
bool append_value(const Scope *scope, Span span, Text *text, Value value);
/* Warns of `%j` and its like in the double-quoted parts of a path. */
void warn_of_slurm_patterns(const Scope *scope, const Expr *path);
void warn_of_tilde(const Scope *scope, const Expr *path);
/* Warns of `\(name)` in a here-document for a shell, if the program has a value of that name. */
void warn_of_insertion(const Scope *scope, const Expr *document);

/* operator.c */
Value apply_binary(const Scope *scope, const Expr *expr, Value left, Value right);
Value apply_negation(const Scope *scope, const Expr *expr, Value operand);
Value reject_overflow(const Scope *scope, const Expr *expr);
/* False, and no report, if the two have no order. */
bool compare_values(Value a, Value b, int *order);

/* range.c */
Value evaluate_range(const Scope *scope, const Expr *expr);
/* Writes numbers, or quantities of one dimension, as whole numbers of one unit (NULL for numbers). */
bool to_common_unit(const Scope *scope, Span span, const Value *values, size_t count, int64_t *numbers,
                    const Unit **unit);

/* from_text.c. `order` is what `compare_values` gave. */
void warn_of_text_order(const Scope *scope, Span span, Value a, Value b, int order);

/* function.c */
Value evaluate_function(const Scope *scope, const Expr *call);

#endif
