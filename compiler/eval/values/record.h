/* The fields of a record: a row of a sheet, or a JSON object. */
#ifndef JSL_EVAL_VALUES_RECORD_H
#define JSL_EVAL_VALUES_RECORD_H

#include "compiler/eval/scope.h"

/* What two spellings of a column's name share: no blanks around it, and small letters. */
const char *column_key(Arena *arena, const char *name);
/* `name` is what the expression `key` gave. */
Value record_field(const Scope *scope, Value record, const Expr *key, const char *name);
/* Its first fields, for a message: `{name: "liver", kind: "tumour", ...}`. */
void text_add_record_briefly(Text *text, Value record);

#endif
