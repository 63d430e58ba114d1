/* Faults that editors and word processors put into a file. */
#ifndef JSL_SYNTAX_ENCODING_H
#define JSL_SYNTAX_ENCODING_H

#include "compiler/base/diagnostic.h"

/* Whether the source is UTF-8 text of a permitted size; reports it if not. */
bool check_encoding(const Source *source, Diagnostics *diagnostics);

/* If the character at `offset` only looks like ASCII, as a curly quote does, reports it and says so. */
bool report_lookalike(const Source *source, uint32_t offset, Diagnostics *diagnostics);

#endif
