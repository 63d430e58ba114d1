#ifndef JSL_SYNTAX_SYNTAX_ERROR_H
#define JSL_SYNTAX_SYNTAX_ERROR_H

#include "compiler/syntax/build.h"

/* Says what was `expected` in place of the token at `span`; once for a statement. */
void report_syntax_error(Builder *builder, Span span, const Strings *expected);
void report_too_deep(Builder *builder, Span span);

#endif
