/* Columns of text that line up at a terminal, whatever the cells hold. */
#ifndef JSL_SCHEDULE_VIEW_GRID_H
#define JSL_SCHEDULE_VIEW_GRID_H

#include "compiler/base/text.h"

enum { GRID_COLUMNS = 6, GRID_GAP = 2 };

typedef struct {
    const char *text; /* safe to print */
    size_t width;
} Cell;

typedef struct {
    Cell cells[GRID_COLUMNS];
} GridRow;

typedef struct {
    Arena *arena;
    VECTOR(GridRow) rows;
    size_t widths[GRID_COLUMNS];
    bool to_right[GRID_COLUMNS];
} Grid;

/* Takes GRID_COLUMNS texts. A NULL is an empty cell, and a column of those takes no room. */
void grid_add_row(Grid *grid, const char *const *texts);
/* Of the first `count` columns, each with the gap after it. */
size_t grid_width(const Grid *grid, size_t count);
/* Adds the cell, padded, and the gap after it. */
void grid_show_cell(const Grid *grid, size_t row, size_t column, Text *out);
void grid_show(const Grid *grid, Text *out);
/* Drops the spaces at the end of the line, and ends it. */
void text_end_line(Text *text);

#endif
