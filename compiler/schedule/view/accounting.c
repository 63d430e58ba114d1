/* Node-hours. A job pays for its share of each node; a reservation's users pay for what no job used. */
#include <math.h>

#include "compiler/base/json.h"
#include "compiler/schedule/view/grid.h"
#include "compiler/schedule/view/overlap.h"
#include "compiler/schedule/view/time_axis.h"
#include "compiler/schedule/view/views.h"

/* A job, or one payer's part of a reservation's unused time. */
typedef struct {
    const Booking *booking;
    const char *user, *group;
    double nodes, node_seconds;
} Charge;

typedef struct {
    const char *name; /* NULL for what names no bank */
    double job_seconds, unused_seconds;
    uint32_t open_ended; /* how many charges the sums leave out */
} Bank;

typedef struct {
    Survey survey;
    Overlap overlap;
    VECTOR(Charge) charges;
    Map banks;
} Ledger;

static bool is_open_ended(const Booking *booking)
{
    return booking->end == FOREVER;
}

static double mean_nodes(const Ledger *ledger, const Entry *entry)
{
    const Booking *booking = entry->booking;
    double excess = ledger->overlap.node_seconds[entry->number];
    return entry->footprint.nodes -
           (excess > 0 ? excess / ((double)booking->end - (double)booking->start) : 0);
}

/* Of the part of an entry that lies in `window`. */
static double node_seconds_during(const Ledger *ledger, const Entry *entry, const Booking *window)
{
    const Booking *booking = entry->booking;
    int64_t start = booking->start > window->start ? booking->start : window->start;
    int64_t end = booking->end < window->end ? booking->end : window->end;
    return end > start && end != FOREVER ? mean_nodes(ledger, entry) * ((double)end - (double)start) : 0;
}

static void add_charge(Ledger *ledger, Charge charge)
{
    Arena *arena = &ledger->survey.arena;
    const char *name = charge.booking->bank;
    Bank *bank = map_get_or_add(arena, &ledger->banks, name ? name : "", sizeof *bank);
    bank->name = name;
    *(charge.booking->is_reservation ? &bank->unused_seconds : &bank->job_seconds) += charge.node_seconds;
    bank->open_ended += is_open_ended(charge.booking);
    PUSH(arena, ledger->charges, charge);
}

static void split_unused(Ledger *ledger, const Booking *reservation, double node_seconds)
{
    bool by_user = reservation->users.count > 0;
    const Names *names = by_user ? &reservation->users : &reservation->groups;
    Map payers = {0};
    EACH (name, *names)
        map_put(&ledger->survey.arena, &payers, *name, *name);
    if (!payers.entries.count)
        add_charge(ledger, (Charge){.booking = reservation, .node_seconds = node_seconds});
    EACH (payer, payers.entries)
        add_charge(ledger, (Charge){.booking = reservation,
                                    .user = by_user ? payer->key : NULL,
                                    .group = by_user ? NULL : payer->key,
                                    .node_seconds = node_seconds / payers.entries.count});
}

static void add_charges(Ledger *ledger)
{
    Survey *survey = &ledger->survey;
    double *used = arena_alloc(&survey->arena, survey->entries.count * sizeof(double));
    EACH (entry, survey->entries) {
        const Booking *job = (*entry)->booking;
        if (job->is_reservation || !job->allocation)
            continue;
        add_charge(ledger, (Charge){job, job->user, NULL, mean_nodes(ledger, *entry),
                                    node_seconds_during(ledger, *entry, job)});
        const Entry *reservation = survey_find(survey, job->within);
        if (reservation)
            used[reservation->number] += node_seconds_during(ledger, *entry, job->within);
    }
    EACH (entry, survey->entries) {
        const Booking *booking = (*entry)->booking;
        if (booking->is_reservation && booking->allocation)
            split_unused(ledger, booking,
                         fmax(0, node_seconds_during(ledger, *entry, booking) - used[(*entry)->number]));
    }
}

/* ---- As JSON ---- */

/* Nine decimals: finer than a core-second, and coarser than the error of adding up shares. */
static json_t *rounded(double value)
{
    return json_real(round(value * 1e9) / 1e9);
}

static void show_charge_json(const Charge *charge, Text *out)
{
    const Booking *booking = charge->booking;
    json_t *line = json_pack("{s:s}", "account", booking->is_reservation ? "unused" : "job");
    json_put_text(line, "name", booking->name);
    json_put_text(line, "bank", booking->bank);
    json_put_text(line, "user", charge->user);
    json_put_text(line, "group", charge->group);
    json_put_text(line, "within", booking->within ? booking->within->name : NULL);
    if (!booking->is_reservation)
        json_put(line, "nodes", rounded(charge->nodes));
    if (is_open_ended(booking))
        json_put(line, "open_ended", json_true());
    else
        json_put(line, "node_hours", rounded(charge->node_seconds / HOUR));
    text_add_json_line(out, line);
}

static void show_bank_json(const Bank *bank, Text *out)
{
    json_t *line = json_pack("{s:s}", "account", "bank");
    json_put_text(line, "name", bank->name);
    json_put(line, "job_node_hours", rounded(bank->job_seconds / HOUR));
    json_put(line, "unused_node_hours", rounded(bank->unused_seconds / HOUR));
    json_put(line, "node_hours", rounded((bank->job_seconds + bank->unused_seconds) / HOUR));
    json_put(line, "open_ended", bank->open_ended ? json_true() : NULL);
    text_add_json_line(out, line);
}

/* ---- As tables ---- */

static const char *hours_cell(Arena *arena, double node_seconds)
{
    double hours = node_seconds / HOUR;
    return hours > 1e-9 && hours < 0.005 ? "<0.01" : arena_printf(arena, "%.2f", hours);
}

static void add_charge_row(Grid *grid, const Charge *charge)
{
    Arena *arena = grid->arena;
    const Booking *booking = charge->booking;
    const char *payer = charge->group ? arena_printf(arena, "group %s", charge->group) : charge->user;
    const char *cells[GRID_COLUMNS] = {
        booking->is_reservation ? arena_printf(arena, "[%s] unused", booking->name) : booking->name,
        payer ? payer : "-",
        booking->bank ? booking->bank : "-",
        booking->is_reservation
            ? "-"
            : arena_printf(arena, "%.*g", charge->nodes < 1 ? 3 : 8, round(charge->nodes * 1e4) / 1e4),
        is_open_ended(booking) ? "open-ended" : hours_cell(arena, charge->node_seconds),
    };
    grid_add_row(grid, cells);
}

static void add_bank_row(Grid *grid, const Bank *bank)
{
    Arena *arena = grid->arena;
    const char *cells[GRID_COLUMNS] = {
        bank->name ? bank->name : "(no bank)",
        hours_cell(arena, bank->job_seconds),
        hours_cell(arena, bank->unused_seconds),
        hours_cell(arena, bank->job_seconds + bank->unused_seconds),
        bank->open_ended ? arena_printf(arena, "and %u open-ended", bank->open_ended) : NULL,
    };
    grid_add_row(grid, cells);
}

static void show_tables(Ledger *ledger, Text *out)
{
    Grid charges = {.arena = &ledger->survey.arena, .to_right = {[3] = true, [4] = true}};
    grid_add_row(&charges, (const char *[GRID_COLUMNS]){"NAME", "USER", "BANK", "NODES", "NODE-HOURS"});
    EACH (charge, ledger->charges)
        add_charge_row(&charges, charge);
    grid_show(&charges, out);
    text_add_char(out, '\n');

    Grid banks = {.arena = &ledger->survey.arena, .to_right = {[1] = true, [2] = true, [3] = true}};
    grid_add_row(&banks, (const char *[GRID_COLUMNS]){"BANK", "JOBS", "UNUSED", "NODE-HOURS"});
    Bank total = {.name = "(total)"};
    EACH (entry, ledger->banks.entries) {
        const Bank *bank = entry->value;
        add_bank_row(&banks, bank);
        total.job_seconds += bank->job_seconds;
        total.unused_seconds += bank->unused_seconds;
        total.open_ended += bank->open_ended;
    }
    if (ledger->banks.entries.count != 1)
        add_bank_row(&banks, &total);
    grid_show(&banks, out);
}

void schedule_show_accounting(const Schedule *schedule, bool as_json, Text *out)
{
    Ledger ledger = {.survey = survey_of(schedule, SURVEY_WITH_ENDED)};
    ledger.overlap = overlap_of(&ledger.survey);
    add_charges(&ledger);
    if (as_json) {
        EACH (charge, ledger.charges)
            show_charge_json(charge, out);
        EACH (bank, ledger.banks.entries)
            show_bank_json(bank->value, out);
    } else {
        show_tables(&ledger, out);
    }
    arena_free(&ledger.survey.arena);
}
