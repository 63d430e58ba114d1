/* `table`: a sheet as a list of records. */
#include "compiler/eval/files/layout.h"
#include "compiler/eval/files/load.h"
#include "compiler/eval/files/rows.h"
#include "compiler/eval/values/function.h"
#include "compiler/eval/values/list.h"
#include "compiler/eval/values/record.h"

/* So many lines on each side of the header are kept, to explain a column that is not found. */
enum { NEAR_HEADER = 3, MOST_BAD_ROWS = 20 };

typedef struct {
    const Scope *scope;
    const Expr *call;
    Rows rows;
    SheetLayout layout;
    Columns *columns;
    VECTOR(uint32_t) named; /* where each column is in a row: one with no name is passed over */
    uint32_t count, extent; /* of the header */
    const List *first;      /* the first record's cells */
    Arena scratch;
    Map seen; /* a row's Span, by its cells */
    uint32_t doubts;
} Sheet;

static void keep_near_header(Sheet *sheet)
{
    Arena *arena = sheet->scope->evaluator->arena;
    for (uint32_t i = 0; i < sheet->rows.row.extent; i++) {
        Value cell = row_cell(&sheet->rows.row, i);
        map_put(arena, &sheet->columns->near_header, column_key(arena, cell.string),
                arena_copy(arena, &cell.cell, sizeof cell.cell));
    }
}

static bool read_header(Sheet *sheet)
{
    Arena *arena = sheet->scope->evaluator->arena;
    const Row *row = &sheet->rows.row;
    sheet->columns->header = row_place(row);
    sheet->count = row->count;
    sheet->extent = row->extent;
    for (uint32_t i = 0; i < row->extent; i++) {
        Value name = row_cell(row, i);
        const char *key = column_key(arena, name.string);
        const uint32_t *earlier = map_get(&sheet->columns->by_key, key);
        if (earlier) {
            Diagnostic *twice =
                complain(sheet->scope, E_SHEET, name.cell, "two columns are named `%s`", name.string);
            add_note_at(twice, row_cell(row, sheet->named.items[*earlier]).cell, "the other is here");
            add_advice(twice,
                       "rename one of them; case makes no difference. A sheet needs a header above its rows");
            return false;
        }
        if (*key) {
            columns_add(arena, sheet->columns, name.string, key);
            PUSH(arena, sheet->named, i);
        }
    }
    return true;
}

static bool repeats_header(const Sheet *sheet)
{
    for (uint32_t i = 0; i < sheet->named.count; i++)
        if (!same_text(row_cell(&sheet->rows.row, sheet->named.items[i]).string,
                       sheet->columns->names.items[i]))
            return false;
    return true;
}

static bool is_digits(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

/* An empty cell too many may be the end of a row that a stray separator has shifted. */
static bool may_be_shifted(const Sheet *sheet)
{
    const Row *row = &sheet->rows.row;
    if (row->count <= sheet->count)
        return false;
    for (uint32_t i = 1; i < row->extent && sheet->layout.separator == ','; i++)
        if (is_digits(row_cell(row, i - 1).string) && is_digits(row_cell(row, i).string))
            return true;
    return !sheet->layout.rows_are_padded;
}

static bool starts_section(const Sheet *sheet)
{
    const Row *row = &sheet->rows.row;
    const char *first = row_cell(row, 0).string;
    bool found =
        row->filled == 1 && *first == '[' && (strstr(first, "Data]") || same_text(first, "[Header]"));
    if (found)
        add_advice(
            complain(sheet->scope, E_SHEET, row_place(row), "this sheet has sections, as Illumina's do"),
            "save the section with the samples as a sheet of its own");
    return found;
}

static bool check_row(const Sheet *sheet)
{
    const Row *row = &sheet->rows.row;
    if (starts_section(sheet))
        return false;
    bool is_short = row->count < sheet->extent;
    bool is_long = row->extent > sheet->extent || may_be_shifted(sheet);
    if (!is_short && !is_long && !repeats_header(sheet))
        return true;
    uint32_t cells = row->extent > sheet->extent ? row->extent : row->count;
    Diagnostic *wrong =
        is_short || is_long
            ? complain(sheet->scope, E_SHEET, row_place(row), "this row has %u cell%s, and the header has %u",
                       cells, cells == 1 ? "" : "s", sheet->extent)
            : complain(sheet->scope, E_SHEET, row_place(row), "this row repeats the header");
    add_note_at(wrong, sheet->columns->header, "this was taken for the header");
    const char *parted = sheet->layout.separator == ','   ? "comma"
                         : sheet->layout.separator == ';' ? "semicolon"
                                                          : "tab";
    if (is_short)
        add_advice(wrong, "part its cells with %ss, the empty ones too; remove it if it is a note", parted);
    else if (is_long)
        add_advice(wrong, "put a cell that holds a %s in double quotes%s", parted,
                   sheet->layout.separator == ',' ? ", and write a decimal comma as a point" : "");
    else
        add_advice(wrong, "remove it");
    if (sheet->layout.rows_are_padded && cells == sheet->count + 1)
        add_advice(wrong, "if the first cells are R's row names, save with `row.names = FALSE`");
    return false;
}

static Value record_of_row(const Sheet *sheet)
{
    ListDraft fields = {.scope = sheet->scope, .span = sheet->call->span};
    EACH (position, sheet->named)
        list_add(&fields, row_cell(&sheet->rows.row, *position));
    return record_finish(&fields, sheet->columns);
}

static void review_record(Sheet *sheet, Value record)
{
    Arena *scratch = &sheet->scratch;
    Text cells = {0};
    for (uint32_t i = 0; i < record.list->count; i++) {
        const char *cell = record.list->items[i].string;
        sheet->columns->varies[i] |= sheet->first && !same_text(cell, sheet->first->items[i].string);
        text_add_key(&cells, record.list->items[i]);
    }
    sheet->first = sheet->first ? sheet->first : record.list;
    Span place = value_place(record),
         *same = map_get_or_add(scratch, &sheet->seen, text_finish(&cells, scratch), sizeof *same);
    if ((!same->origin && *record.list->items[0].string != '#') || sheet->doubts++ >= MOST_BAD_ROWS) {
        *same = place;
        return;
    }
    Diagnostic *doubtful =
        complain(sheet->scope, W_DOUBTFUL_ROW, place,
                 same->origin ? "this row is there twice" : "this row starts with `#`, but is no comment");
    if (same->origin)
        add_note_at(doubtful, *same, "the other is here");
    add_advice(doubtful, "remove it, or write `# jsl: allow doubtful-row` beside the `table`");
}

static Value read_records(Sheet *sheet)
{
    ListDraft records = {.scope = sheet->scope, .span = sheet->call->span};
    sheet->columns->varies = arena_alloc(sheet->scope->evaluator->arena, sheet->named.count);
    for (uint32_t seen = 0, bad = 0;
         bad < MOST_BAD_ROWS && !sheet->scope->evaluator->halted && rows_next(&sheet->rows); seen++) {
        if (seen < NEAR_HEADER)
            keep_near_header(sheet);
        Value record = check_row(sheet) ? record_of_row(sheet) : ERROR_VALUE;
        if (list_add(&records, record))
            review_record(sheet, record);
        else
            bad++;
    }
    return list_finish(&records);
}

static Value read_table(const Scope *scope, const Expr *call, const Source *file)
{
    Evaluator *evaluator = scope->evaluator;
    SheetLayout layout = sheet_layout(file);
    Sheet sheet = {scope, call, .layout = layout, .columns = NEW(evaluator->arena, Columns)};
    rows_open(&sheet.rows, evaluator->arena, file, layout.separator);
    for (uint32_t left = layout.titles; left && rows_next(&sheet.rows); left--)
        if (left <= NEAR_HEADER)
            keep_near_header(&sheet);
    bool has_header = rows_next(&sheet.rows);
    Value table = has_header && read_header(&sheet) ? read_records(&sheet) : ERROR_VALUE;
    uint32_t cell = sheet.rows.cell_start;
    if (sheet.rows.fault)
        add_advice(complain(scope, E_SHEET, source_span(file, cell, cell + (cell < file->length)), "%s",
                            sheet.rows.fault),
                   "write a quote within a quoted cell twice, as in \"5\"\" disk\"");
    else if (!has_header)
        add_advice(complain(scope, E_SHEET, call->span, "`%s` is empty", file->name),
                   "give it a header, and a row for each record");
    sheet.columns->is_doubtful = layout.title_has_cells && table.kind != VALUE_ERROR;
    PUSH(evaluator->arena, evaluator->sheets, sheet.columns);
    rows_close(&sheet.rows);
    arena_free(&sheet.scratch);
    return sheet.rows.fault ? ERROR_VALUE : table;
}

Value function_table(const Scope *scope, const Expr *call, const Value *arguments)
{
    return read_text_file(scope, call, arguments[0], read_table);
}

void check_headers(Evaluator *evaluator)
{
    const Insight *insight = evaluator->options->insight;
    EACH (columns, evaluator->sheets)
        if ((*columns)->is_doubtful && !evaluator->diagnostics->errors && !(insight && insight->sampled))
            add_advice(
                report(evaluator->diagnostics, E_SHEET, (*columns)->header,
                       "this may be the header under a title, or a row with more cells than the header"),
                "remove the title, or give the header a name for each cell");
}
