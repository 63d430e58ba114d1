/* A row for each booking, with its bar beside it; or, where that leaves no room, in a chart below. */
#include "compiler/base/render/render.h"
#include "compiler/schedule/view/grid.h"
#include "compiler/schedule/view/survey.h"
#include "compiler/schedule/view/time_axis.h"
#include "compiler/schedule/view/views.h"

enum { COLUMN_NAME, COLUMN_STATUS, COLUMN_START, COLUMN_END, COLUMN_HOSTS, COLUMN_COUNT };
enum { NARROWEST_CHART = 24, WIDEST_CHART = 160, SHORT_HOSTLIST = 12, ROWS_IN_SIGHT = 24 };

#define BOLD "\033[1m"
#define FAINT "\033[2m"
#define RED "\033[31m"
#define YELLOW "\033[33m"
#define SOLID_BLUE "\033[34;44m"
#define SOLID_CYAN "\033[36;46m"
#define ON_CYAN "\033[30;46m"
#define ON_BLUE "\033[37;44m"
#define MAGENTA "\033[1;35m"

typedef struct {
    Survey survey;
    Grid grid; /* the heading, then a row for each entry */
    TimeAxis axis;
    size_t columns;
    bool with_year, with_day, with_second;
    bool any_placed, any_reservation, any_unlimited, any_earlier;
    Text *out;
    Painter painter; /* of `out` */
} Table;

/* ---- Measuring ---- */

static void note_time(Table *table, int64_t time)
{
    TimeParts now = time_parts(table->survey.schedule->now);
    TimeParts parts = time_parts(time);
    table->with_year |= !same_text(parts.year, now.year);
    table->with_day |= table->with_year || !same_text(parts.day, now.day);
    table->with_second |= time % MINUTE != 0;
    if (time < table->axis.from)
        table->axis.from = time;
    if (time > table->axis.to)
        table->axis.to = time;
}

static void measure(Table *table)
{
    TimeAxis *axis = &table->axis;
    *axis = (TimeAxis){.from = INT64_MAX, .to = INT64_MIN};
    int64_t own_end = INT64_MIN;
    EACH (entry, table->survey.entries) {
        const Booking *booking = (*entry)->booking;
        if (!booking->allocation)
            continue;
        table->any_placed = true;
        table->any_reservation |= booking->is_reservation;
        table->any_unlimited |= booking->end == FOREVER;
        note_time(table, booking->start);
        if (booking->end != FOREVER)
            note_time(table, booking->end);
        if (!is_bystander(booking) && booking->end != FOREVER && booking->end > own_end)
            own_end = booking->end;
    }
    /* A site's reservation may last for a year. */
    if (table->survey.live_reservations && own_end > table->survey.schedule->now)
        axis->to = own_end;
    table->any_earlier = axis->from < table->survey.schedule->now;
    if (table->any_earlier || !table->any_placed)
        axis->from = table->survey.schedule->now;
    if (axis->to <= axis->from)
        axis->to = axis->from + HOUR;
    else if (table->any_unlimited && axis->to < INT64_MAX / 2)
        axis->to += (axis->to - axis->from) / 8 + 1;
}

/* ---- Cells ---- */

static const char *time_cell(Table *table, int64_t time)
{
    if (time == FOREVER)
        return "no end";
    TimeParts parts = time_parts(time);
    Text text = {0};
    if (table->with_year)
        text_printf(&text, "%s-", parts.year);
    if (table->with_day)
        text_printf(&text, "%s ", parts.day);
    text_printf(&text, "%s%s", parts.minute, table->with_second ? parts.second : "");
    return text_finish(&text, &table->survey.arena);
}

static const char *name_cell(Table *table, const Booking *booking)
{
    Arena *arena = &table->survey.arena;
    if (booking->is_reservation)
        return arena_printf(arena, "[%s]", booking->name);
    const char *name = booking->name, *title = source_of(booking).title;
    if (title)
        name = arena_printf(arena, "%s (%s)", name, title);
    if (booking->is_live && booking->user)
        name = arena_printf(arena, "%s of %s", name, booking->user);
    return booking->within ? arena_printf(arena, "%s in [%s]", name, booking->within->name) : name;
}

static const char *hosts_cell(Table *table, const Footprint *footprint)
{
    size_t length = strlen(footprint->hostlist);
    if (footprint->host_count <= 1 || length <= SHORT_HOSTLIST || length <= table->columns / 5)
        return footprint->host_count ? footprint->hostlist : "-";
    return arena_printf(&table->survey.arena, "%u hosts", footprint->host_count);
}

static void fill_grid(Table *table)
{
    grid_add_row(&table->grid, (const char *[GRID_COLUMNS]){"NAME", "STATUS", "START", "END", "HOSTS"});
    EACH (entry, table->survey.entries) {
        const Booking *booking = (*entry)->booking;
        const char *cells[GRID_COLUMNS] = {
            [COLUMN_NAME] = name_cell(table, booking),
            [COLUMN_STATUS] = shown_status(booking),
            [COLUMN_START] = booking->allocation ? time_cell(table, booking->start) : "-",
            [COLUMN_END] = booking->allocation ? time_cell(table, booking->end) : "-",
            [COLUMN_HOSTS] = hosts_cell(table, &(*entry)->footprint),
        };
        grid_add_row(&table->grid, cells);
    }
}

/* ---- Drawing ---- */

/* However short, a booking gets one character. */
static void show_bar(const Table *table, const Booking *booking)
{
    const TimeAxis *axis = &table->axis;
    size_t first = time_axis_column(axis, booking->start);
    size_t end = booking->end > axis->to ? axis->width : time_axis_column(axis, booking->end);
    if (first == axis->width)
        first--;
    size_t length = end > first ? end - first : 1;
    size_t earlier = booking->start < axis->from;
    size_t unlimited = booking->end == FOREVER && length > earlier;
    const char *style = booking->within ? SOLID_CYAN : SOLID_BLUE;
    const char *arrow_style = booking->within ? ON_CYAN : ON_BLUE;
    if (booking->is_reservation)
        style = arrow_style = MAGENTA;
    text_add_repeated(table->out, ' ', first);
    if (earlier)
        paint(&table->painter, arrow_style, "<");
    set_style(&table->painter, style);
    text_add_repeated(table->out, booking->is_reservation ? '=' : '#', length - earlier - unlimited);
    reset_style(&table->painter, style);
    if (unlimited)
        paint(&table->painter, arrow_style, ">");
}

static const char *trouble_style(const Booking *booking)
{
    if (booking->status == BOOKING_NEVER || booking->status == BOOKING_UNDECIDED)
        return RED;
    if (booking->is_live && !booking->is_reservation && booking->allocation)
        return NULL;
    return booking->reason || !booking->allocation ? YELLOW : NULL;
}

static void show_cells(const Table *table, size_t row, size_t count, const char *status_style)
{
    for (size_t column = 0; column < count; column++) {
        const char *style = column == COLUMN_STATUS ? status_style : NULL;
        set_style(&table->painter, style);
        grid_show_cell(&table->grid, row, column, table->out);
        reset_style(&table->painter, style);
    }
}

static void show_note(const Table *table, const char *style, const char *note)
{
    if (!note)
        return;
    text_add(table->out, "  ");
    paint(&table->painter, style, note);
    text_end_line(table->out);
}

static void show_heading(const Table *table, size_t count, bool with_axis)
{
    Text labels = {0};
    Text rule = {0};
    if (with_axis) {
        time_axis_draw(&table->axis, &labels, &rule);
        text_add_repeated(table->out, ' ', grid_width(&table->grid, count));
        text_add(table->out, text_string(&labels));
        text_end_line(table->out);
    }
    set_style(&table->painter, BOLD);
    show_cells(table, 0, count, NULL);
    reset_style(&table->painter, BOLD);
    paint(&table->painter, FAINT, text_string(&rule));
    text_end_line(table->out);
    text_free(&labels);
    text_free(&rule);
}

/* The first `count` columns. The heading comes again under a table that has scrolled it away. */
static void show_rows(const Table *table, size_t count, bool with_bars)
{
    show_heading(table, count, with_bars);
    EACH (entry, table->survey.entries) {
        const Booking *booking = (*entry)->booking;
        if (count < COLUMN_COUNT && !booking->allocation)
            continue;
        show_cells(table, (*entry)->number + 1, count, trouble_style(booking));
        if (with_bars && booking->allocation)
            show_bar(table, booking);
        text_end_line(table->out);
        if (count < COLUMN_COUNT)
            continue;
        show_note(table, trouble_style(booking), booking->reason);
        show_note(table, FAINT, wait_phrase(table->grid.arena, *entry));
    }
    if (table->survey.entries.count > ROWS_IN_SIGHT)
        show_heading(table, count, with_bars);
    text_add_char(table->out, '\n');
}

/* Gives the chart what `count` columns leave, and says whether that is enough. */
static bool fit_chart(Table *table, size_t count)
{
    size_t used = grid_width(&table->grid, count);
    bool fits = used + NARROWEST_CHART <= table->columns;
    table->axis.width = fits ? table->columns - used : NARROWEST_CHART;
    if (table->axis.width > WIDEST_CHART)
        table->axis.width = WIDEST_CHART;
    return fits;
}

static void show_own_totals(Table *table)
{
    uint32_t by_status[BOOKING_SKIPPED + 1] = {0};
    uint32_t jobs = 0, reservations = 0;
    EACH (entry, table->survey.entries) {
        const Booking *booking = (*entry)->booking;
        if (booking->is_live)
            continue;
        ++*(booking->is_reservation ? &reservations : &jobs);
        by_status[booking->status] += !booking->is_reservation;
    }
    text_printf(table->out, "%u job%s", jobs, jobs == 1 ? "" : "s");
    const char *separator = ": ";
    for (BookingStatus status = 0; status <= BOOKING_SKIPPED; status++) {
        if (!by_status[status])
            continue;
        text_printf(table->out, "%s%u %s", separator, by_status[status], booking_status_name(status));
        separator = ", ";
    }
    if (reservations)
        text_printf(table->out, "; %u reservation%s", reservations, reservations == 1 ? "" : "s");
    text_add(table->out, ".\n");
}

static void show_totals(Table *table)
{
    if (!table->survey.lists_live)
        show_own_totals(table);
    const char *live = survey_live_summary(&table->survey);
    if (live)
        text_printf(table->out, "%s\n", live);
}

static void show_key(const Table *table)
{
    int64_t now = table->survey.schedule->now;
    TimeParts parts = time_parts(now);
    text_printf(table->out, "Times are UTC; now is %s-%s %s%s.\n", parts.year, parts.day, parts.minute,
                now % MINUTE ? parts.second : "");
    if (table->any_reservation || table->any_unlimited || table->any_earlier)
        text_printf(table->out, "Key: # job%s%s%s\n", table->any_reservation ? ", = [reservation]" : "",
                    table->any_earlier ? ", < started earlier" : "",
                    table->any_unlimited ? ", > no end" : "");
}

void schedule_show_table(const Schedule *schedule, size_t columns, bool colour, Text *out)
{
    Table table = {.survey = survey_of(schedule, SURVEY_CURRENT),
                   .columns = columns,
                   .out = out,
                   .painter = {.text = out, .colour = colour}};
    table.grid.arena = &table.survey.arena;
    measure(&table);
    fill_grid(&table);
    bool beside = table.any_placed && fit_chart(&table, COLUMN_COUNT);
    if (table.survey.entries.count)
        show_rows(&table, COLUMN_COUNT, beside);
    if (table.any_placed && !beside) {
        fit_chart(&table, COLUMN_NAME + 1);
        show_rows(&table, COLUMN_NAME + 1, true);
    }
    show_totals(&table);
    show_key(&table);
    arena_free(&table.survey.arena);
}
