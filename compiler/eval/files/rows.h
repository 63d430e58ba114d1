/* A file of cells parted by commas, semicolons or tabs, read row by row with libcsv. */
#ifndef JSL_EVAL_FILES_ROWS_H
#define JSL_EVAL_FILES_ROWS_H

#include <csv.h>

#include "compiler/eval/values/value.h"

typedef struct {
    Text cells; /* Values that are strings, as bytes */
    uint32_t count;
    uint32_t filled; /* the cells that are not empty */
    uint32_t extent; /* up to the last of those */
} Row;

typedef struct {
    Arena *arena; /* for the cells' text */
    const Source *file;
    struct csv_parser parser;
    uint32_t at, cell_start;
    bool row_ended;
    Row row;
    const char *fault; /* why the rest cannot be read; it is in the cell at `cell_start` */
} Rows;

void rows_open(Rows *rows, Arena *arena, const Source *file, char separator);
/* Moves `row` to the next that is not blank. False at the end, or with a `fault`. */
bool rows_next(Rows *rows);
void rows_close(Rows *rows);

Value row_cell(const Row *row, uint32_t index);
Span row_place(const Row *row);

#endif
