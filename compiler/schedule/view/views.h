/* A schedule for people. Each view leaves out the kept bookings that have ended, except for accounting. */
#ifndef JSL_SCHEDULE_VIEW_VIEWS_H
#define JSL_SCHEDULE_VIEW_VIEWS_H

#include "compiler/schedule/schedule.h"

/* A state keeps only the names of what a job waits for. This finds their bookings, or counts them as `gone`.
 */
void schedule_link_waits(Schedule *schedule);

/*
 * Hides a live cluster's own bookings from the views, but for the reservations that jobs are in, the jobs
 * that they depend on, and for each job that waits, one booking whose end lets it start.
 */
void schedule_hide_bystanders(Schedule *schedule);
/* Or has every view show all of them. */
void schedule_list_live(Schedule *schedule);

/* A table with a Gantt chart, for a terminal of that many columns. */
void schedule_show_table(const Schedule *schedule, size_t columns, bool colour, Text *out);
/* One self-contained page. */
void schedule_show_html(const Schedule *schedule, Text *out);
/* Node-hours by job and by bank: tables, or one JSON object a line. */
void schedule_show_accounting(const Schedule *schedule, bool as_json, Text *out);

#endif
