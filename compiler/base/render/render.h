/* Diagnostics as text: for a person at a terminal, and as JSON lines. */
#ifndef JSL_BASE_RENDER_H
#define JSL_BASE_RENDER_H

#include "compiler/base/diagnostic.h"

/* The message, the line with the place underlined, the notes and the fixes, then a blank line. */
void render_diagnostic(Text *text, const Diagnostic *diagnostic, bool colour);
/* A fault in a file whose text is not at hand. `position` may be zero. */
void render_fault(Text *text, Code code, const char *message, const char *file, Position position,
                  bool colour);
/* One object and a newline. */
void render_diagnostic_json(Text *text, const Diagnostic *diagnostic);

/* Adds `string` with anything that a terminal would obey or hide spelt out. Returns the columns it takes. */
size_t text_add_visible(Text *text, const char *string);

typedef struct {
    Text *text;
    bool colour;
    size_t gutter; /* the width of a diagnostic's line numbers */
} Painter;

/* A style is an ANSI escape sequence, or NULL for plain text. */
void set_style(const Painter *painter, const char *style);
void reset_style(const Painter *painter, const char *style);
void paint(const Painter *painter, const char *style, const char *words);

#endif
