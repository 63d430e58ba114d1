#include "compiler/eval/files/layout.h"

#include "compiler/eval/files/rows.h"

enum { SAMPLED_ROWS = 200 };

typedef struct {
    uint32_t count, filled, extent;
    uint32_t numbers; /* cells that are one, as few names of columns are */
} RowShape;

typedef struct {
    char separator;
    uint32_t count;
    RowShape rows[SAMPLED_ROWS];
} Sample;

static Sample sample_of(const Source *file, char separator)
{
    Sample sample = {.separator = separator};
    Arena scratch = {0};
    Rows rows;
    rows_open(&rows, &scratch, file, separator);
    while (sample.count < SAMPLED_ROWS && rows_next(&rows)) {
        RowShape shape = {rows.row.count, rows.row.filled, rows.row.extent, 0};
        for (uint32_t i = 0; i < shape.extent; i++) {
            const char *text = row_cell(&rows.row, i).string;
            shape.numbers += *text && !text[strspn(text, "0123456789.+-")];
        }
        sample.rows[sample.count++] = shape;
    }
    rows_close(&rows);
    arena_free(&scratch);
    return sample;
}

/* The most rows that the separator cuts into the same number of cells. */
static uint32_t agreement(const Sample *sample)
{
    uint32_t most = 0;
    for (uint32_t i = 0; i < sample->count; i++) {
        uint32_t alike = 0;
        for (uint32_t k = 0; k < sample->count && sample->rows[i].count > 1; k++)
            alike += sample->rows[k].count == sample->rows[i].count;
        most = alike > most ? alike : most;
    }
    return most;
}

/* That of the middle row by width, and at least two unless all have one. */
static uint32_t usual_extent(const Sample *sample)
{
    uint32_t usual = 1;
    for (uint32_t i = 0; i < sample->count; i++) {
        uint32_t extent = sample->rows[i].extent, as_wide = 0;
        for (uint32_t k = 0; k < sample->count; k++)
            as_wide += sample->rows[k].extent >= extent;
        extent = 2 * as_wide >= sample->count || extent < 2 ? extent : 2;
        usual = extent > usual ? extent : usual;
    }
    return usual;
}

/* The fewest and the most cells in the rows after one. */
static void range_after(const Sample *sample, uint32_t row, uint32_t *fewest, uint32_t *most)
{
    *fewest = UINT32_MAX;
    *most = 0;
    while (++row < sample->count) {
        *fewest = sample->rows[row].count < *fewest ? sample->rows[row].count : *fewest;
        *most = sample->rows[row].count > *most ? sample->rows[row].count : *most;
    }
}

/* A header is wider than most rows if its last columns are mostly empty. */
static bool has_wider_header_below(const Sample *sample, uint32_t row)
{
    uint32_t fewest, most;
    range_after(sample, row + 1, &fewest, &most);
    const RowShape *next = &sample->rows[row + 1];
    return most && next->extent > next[-1].extent && !next->numbers && fewest >= next->extent;
}

/*
 * A title is narrower than the rows. So is a header whose rows have a cell too many, and that is what it is
 * if the first wide row looks like data.
 */
static uint32_t count_titles(const Sample *sample)
{
    uint32_t usual = usual_extent(sample), first = 0;
    while (first < sample->count &&
           (sample->rows[first].extent < usual || 2 * sample->rows[first].filled < usual))
        first++;
    if (first + 1 < sample->count && has_wider_header_below(sample, first))
        return first + 1;
    if (!first || first == sample->count)
        return 0;
    const RowShape *wide = &sample->rows[first];
    bool may_be_header = wide[-1].filled > 1;
    bool is_data =
        wide->numbers == wide->filled || (may_be_header && wide->numbers) || first + 1 == sample->count;
    return first - is_data;
}

/* Of two that do as well, the one that is rarer in text wins. */
SheetLayout sheet_layout(const Source *file)
{
    Sample best = sample_of(file, ',');
    for (const char *separator = ";\t"; *separator; separator++) {
        Sample other = sample_of(file, *separator);
        if (agreement(&other) > (other.count > 1) && agreement(&other) >= agreement(&best))
            best = other;
    }
    uint32_t titles = count_titles(&best), fewest, most;
    range_after(&best, titles, &fewest, &most);
    return (SheetLayout){best.separator, titles, titles && best.rows[titles - 1].filled > 1, fewest == most};
}
