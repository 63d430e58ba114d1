/* Faults that editors and word processors put into a file. */
#ifndef JSL_SYNTAX_ENCODING_H
#define JSL_SYNTAX_ENCODING_H

#include "compiler/base/diagnostic.h"

/* Whether the source is UTF-8 text of a permitted size; reports it if not. */
bool check_encoding(const Source *source, Diagnostics *diagnostics);

/* Reports the byte at `offset`, which is a NUL or not UTF-8, with the encoding that it suggests. */
void report_bad_byte(const Source *source, size_t offset, Diagnostics *diagnostics);
/* If the source is UTF-16, reports that and says so. */
bool report_utf16(const Source *source, Diagnostics *diagnostics);

/* If the character at `offset` only looks like ASCII, as a curly quote does, reports it and says so. */
bool report_lookalike(const Source *source, uint32_t offset, Diagnostics *diagnostics);
/* Likewise for the first such character in a span. */
bool report_lookalike_in(Span span, Diagnostics *diagnostics);

#endif
