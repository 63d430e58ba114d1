#include "compiler/schedule/view/grid.h"

#include "compiler/base/render/render.h"

void grid_add_row(Grid *grid, const char *const *texts)
{
    GridRow row;
    for (size_t column = 0; column < GRID_COLUMNS; column++) {
        Text visible = {0};
        size_t width = text_add_visible(&visible, texts[column] ? texts[column] : "");
        row.cells[column] = (Cell){text_finish(&visible, grid->arena), width};
        if (width > grid->widths[column])
            grid->widths[column] = width;
    }
    PUSH(grid->arena, grid->rows, row);
}

size_t grid_width(const Grid *grid, size_t count)
{
    size_t width = 0;
    for (size_t column = 0; column < count; column++)
        width += grid->widths[column] ? grid->widths[column] + GRID_GAP : 0;
    return width;
}

void grid_show_cell(const Grid *grid, size_t row, size_t column, Text *out)
{
    if (!grid->widths[column])
        return;
    const Cell *cell = &grid->rows.items[row].cells[column];
    size_t padding = grid->widths[column] - cell->width;
    size_t before = grid->to_right[column] ? padding : 0;
    text_add_repeated(out, ' ', before);
    text_add(out, cell->text);
    text_add_repeated(out, ' ', padding - before + GRID_GAP);
}

void grid_show(const Grid *grid, Text *out)
{
    for (size_t row = 0; row < grid->rows.count; row++) {
        for (size_t column = 0; column < GRID_COLUMNS; column++)
            grid_show_cell(grid, row, column, out);
        text_end_line(out);
    }
}

void text_end_line(Text *text)
{
    size_t length = text->length;
    while (length && text->data[length - 1] == ' ')
        length--;
    text_truncate(text, length);
    text_add_char(text, '\n');
}
