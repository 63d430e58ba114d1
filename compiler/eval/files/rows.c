#include "compiler/eval/files/rows.h"

#include "compiler/eval/files/load.h"

/* More than a spreadsheet has. */
enum { MOST_CELLS = 1 << 16, BUFFER_GROWTH = 1 << 16 };

void rows_open(Rows *rows, Arena *arena, const Source *file, char separator)
{
    *rows = (Rows){.arena = arena, .file = file, .at = source_start(file), .cell_start = source_start(file)};
    csv_init(&rows->parser, 0);
    csv_set_delim(&rows->parser, (unsigned char)separator);
    csv_set_blk_size(&rows->parser, BUFFER_GROWTH);
}

void rows_close(Rows *rows)
{
    csv_free(&rows->parser);
    text_free(&rows->row.cells);
}

/* A line break in a cell is the same whichever system saved the file. */
static size_t drop_carriage_returns(char *text, size_t length)
{
    size_t kept = 0;
    for (size_t i = 0; i < length; i++)
        if (text[i] != '\r' || i + 1 == length || text[i + 1] != '\n')
            text[kept++] = text[i];
    return kept;
}

static void take_cell(void *text, size_t length, void *context)
{
    Rows *rows = context;
    Row *row = &rows->row;
    Value cell = trimmed_cell(rows->arena, text, drop_carriage_returns(text, length),
                              source_span(rows->file, rows->cell_start, rows->at));
    text_add_bytes(&row->cells, (const char *)&cell, sizeof cell);
    row->count++;
    row->filled += *cell.string != '\0';
    row->extent = *cell.string ? row->count : row->extent;
    if (row->count > MOST_CELLS)
        rows->fault = "a row may have at most 65,536 cells";
    else
        rows->cell_start = rows->at + 1;
}

static void end_row(int terminator, void *context)
{
    (void)terminator;
    Rows *rows = context;
    rows->row_ended = true;
    rows->cell_start = rows->at + 1;
}

/* A quote within a cell is text, as in `5" disk`. In a quoted cell a stray one would swallow rows. */
static void choose_strictness(Rows *rows)
{
    const char *start = rows->file->text + rows->cell_start;
    start += strspn(start, csv_get_delim(&rows->parser) == '\t' ? " " : " \t");
    csv_set_opts(&rows->parser, CSV_REPALL_NL | (*start == '"' ? CSV_STRICT | CSV_STRICT_FINI : 0));
}

/* A byte at a time, which tells where each cell is. */
static void read_row(Rows *rows)
{
    const Source *file = rows->file;
    for (; rows->at <= file->length && !rows->row_ended && !rows->fault; rows->at++) {
        if (rows->at == rows->cell_start)
            choose_strictness(rows);
        if (rows->at == file->length) {
            if (csv_fini(&rows->parser, take_cell, end_row, rows) != 0)
                rows->fault = "this quote is never closed";
        } else if (!csv_parse(&rows->parser, file->text + rows->at, 1, take_cell, end_row, rows)) {
            must_have_memory(csv_error(&rows->parser) == CSV_EPARSE);
            rows->fault = "this quoted cell is not closed, or has text after its closing quote";
        }
    }
}

bool rows_next(Rows *rows)
{
    do {
        text_truncate(&rows->row.cells, 0);
        rows->row = (Row){.cells = rows->row.cells};
        rows->row_ended = false;
        read_row(rows);
    } while (rows->row_ended && !rows->fault && !rows->row.filled);
    return rows->row_ended && !rows->fault;
}

Value row_cell(const Row *row, uint32_t index)
{
    Value cell;
    memcpy(&cell, row->cells.data + index * sizeof cell, sizeof cell);
    return cell;
}

Span row_place(const Row *row)
{
    return span_join(row_cell(row, 0).cell, row_cell(row, row->count - 1).cell);
}
