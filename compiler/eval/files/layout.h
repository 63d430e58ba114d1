/* What parts a sheet's cells, and which line is its header. Its first rows tell both. */
#ifndef JSL_EVAL_FILES_LAYOUT_H
#define JSL_EVAL_FILES_LAYOUT_H

#include "compiler/base/source.h"

typedef struct {
    char separator;
    uint32_t titles;      /* the rows above the header that are not blank */
    bool title_has_cells; /* the last of them may be a header that is too short */
    bool rows_are_padded; /* each has the same number of cells, which may be more than the header has */
} SheetLayout;

SheetLayout sheet_layout(const Source *file);

#endif
