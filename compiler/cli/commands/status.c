/* jsl status: what has become of a program's jobs, or of the recent programs. */
#include <stdlib.h>

#include "compiler/base/json.h"
#include "compiler/base/render/render.h"
#include "compiler/base/timestamp.h"
#include "compiler/cli/message.h"
#include "compiler/cli/output.h"
#include "compiler/cli/records/records.h"

enum { RECENT_PROGRAMS = 10, WIDEST_NAME = 32 };

/* Names, values and paths are users' text. Empties the line. */
static void add_line(Output *output, Text *line)
{
    text_add_visible(&output->pending, text_string(line));
    text_add_char(&output->pending, '\n');
    text_truncate(line, 0);
}

/* ---- One program ---- */

static void add_object(Text *out, const Entry *entry)
{
    const Entry *origin = entry->origin;
    text_add(out, "{\"job\": ");
    text_add_json_string(out, entry->name);
    text_add(out, origin->id ? "" : ", \"id\": null");
    text_add_member_text(out, "id", origin->id);
    text_add_report_members(out, entry->now);
    text_add_member_text(out, "sweep", entry->sweep);
    text_add_member_text(out, "values", entry->values);
    text_add_member_text(out, "system", origin->record->system);
    text_add_member_text(out, "cluster", origin->cluster);
    text_add_member_text(out, "log", origin->log);
    text_add_member_text(out, "errors", origin->errors);
    text_add(out, entry->kept_number ? ", \"kept\": true}\n" : "}\n");
}

static void add_sweep(Output *output, Text *line, const Entries *members, const char *file)
{
    text_add_counts(line, members);
    add_line(output, line);
    EACH (entry, *members) {
        if ((*entry)->now.state != JOB_FAILED &&
            ((*entry)->now.state != JOB_UNKNOWN || !(*entry)->now.attempt))
            continue;
        text_add(line, "  ");
        text_add_entry(line, *entry);
        text_add_char(line, ' ');
        text_add_details(line, *entry, file);
        add_line(output, line);
    }
}

static void add_table(Output *output, const Record *record, const char *file)
{
    Text line = {0};
    text_printf(&line, "%s, ", file);
    text_add_occasion(&line, record);
    text_add(&line, ": ");
    text_add_counts(&line, &record->entries);
    add_line(output, &line);
    int width = 0;
    EACH (entry, record->entries) {
        size_t length = strlen((*entry)->sweep ? (*entry)->sweep : (*entry)->name);
        width = length > (size_t)width && length <= WIDEST_NAME ? (int)length : width;
    }
    EACH (item, record->entries) {
        const Entry *entry = *item;
        const Entries *members = entry->sweep ? map_get(&record->sweeps, entry->sweep) : NULL;
        if (members && members->items[0] != entry)
            continue;
        text_printf(&line, "%-*s  ", width, members ? entry->sweep : entry->name);
        if (members) {
            add_sweep(output, &line, members, file);
        } else {
            text_add_details(&line, entry, file);
            add_line(output, &line);
        }
    }
    text_free(&line);
}

/* The jobs that a run with --job left out, as they stand in the records before it. */
static void show_rest(History *history, const Record *latest)
{
    Map listed = {0};
    Entries rest = {0};
    bool is_whole = false;
    for (uint32_t i = history->records.count; i-- > 0 && !is_whole;) {
        Record *record = history->records.items[i];
        if (record->number > latest->number || !history_look(history, record))
            continue;
        EACH (entry, record->entries) {
            if (record != latest && !map_get(&listed, (*entry)->identity))
                PUSH(history->arena, rest, *entry);
            map_put(history->arena, &listed, (*entry)->identity, *entry);
        }
        is_whole = !record->is_partial;
    }
    Text counts = {0};
    text_add(&counts, "; ");
    text_add_counts(&counts, &rest);
    show_entries("from earlier runs", &rest, text_finish(&counts, history->arena));
}

static Status show_program(const Arguments *arguments)
{
    History *history = open_history(arguments->arena, arguments);
    const Record *record = latest_record(history, arguments);
    if (!record)
        return STATUS_TROUBLE;
    Output output = standard_output();
    if (!flag_given(arguments, FLAG_JSON))
        add_table(&output, record, arguments->files.items[0]);
    bool is_unanswered = false;
    EACH (entry, record->entries) {
        is_unanswered |= (*entry)->origin->is_unanswered;
        if (flag_given(arguments, FLAG_JSON) && (!output_is_full(&output) || output_flush(&output)))
            add_object(&output.pending, *entry);
    }
    Status status = output_close(&output);
    if (record->is_partial)
        show_rest(history, record);
    if (is_cut_short(history, record))
        show_line("jsl: that submission was cut short, and its jobs may be held; `jsl submit --resume` "
                  "finishes it, and `jsl cancel` ends it");
    show_troubles(history);
    return is_unanswered ? STATUS_TROUBLE : status;
}

/* ---- The recent ones ---- */

static Record *last_of(const History *history)
{
    return history->records.items[history->records.count - 1];
}

static int compare_times(const void *a, const void *b)
{
    const History *one = *(History *const *)a, *other = *(History *const *)b;
    int64_t later = last_of(other)->time - last_of(one)->time;
    return later ? (later > 0 ? 1 : -1) : strcmp(one->folder, other->folder);
}

static void add_program_object(Text *out, const Record *record)
{
    text_add(out, "{\"file\": ");
    text_add_json_string(out, record->file);
    text_add_member_text(out, "directory", record->directory);
    text_add_member_text(out, "system", record->system);
    text_printf(out, ", \"time\": %lld", (long long)record->time);
    uint32_t counts[JOB_STATES] = {0};
    EACH (entry, record->entries)
        counts[(*entry)->now.state]++;
    for (JobState state = 0; state < JOB_STATES; state++)
        text_printf(out, ", \"%s\": %u", job_state_names[state], counts[state]);
    text_add(out, "}\n");
}

static void add_program_line(Output *output, const Record *record)
{
    size_t length = strlen(record->directory);
    bool is_inside = starts_with(record->file, record->directory) && record->file[length] == '/';
    Text line = {0};
    text_printf(&line, "%s in %s, ", record->file + (is_inside ? length + 1 : 0), record->directory);
    text_add_occasion(&line, record);
    text_add(&line, ": ");
    text_add_counts(&line, &record->entries);
    add_line(output, &line);
    text_free(&line);
}

static Status show_recent(const Arguments *arguments)
{
    Histories all = all_histories(arguments->arena, tracker_of_system), used = {0};
    EACH (history, all) {
        if ((*history)->records.count && !last_of(*history)->fault)
            PUSH(arguments->arena, used, *history);
        else if ((*history)->records.count)
            history_read(*history, last_of(*history));
    }
    if (used.count)
        qsort(used.items, used.count, sizeof(History *), compare_times);
    else
        show_line("jsl: no run or submission is on record");
    Output output = standard_output();
    for (uint32_t i = 0; i < used.count && i < RECENT_PROGRAMS; i++) {
        if (!history_look(used.items[i], last_of(used.items[i])))
            continue;
        if (flag_given(arguments, FLAG_JSON))
            add_program_object(&output.pending, last_of(used.items[i]));
        else
            add_program_line(&output, last_of(used.items[i]));
    }
    Status status = output_close(&output);
    EACH (history, all)
        show_troubles(*history);
    return status;
}

static Status run_status(const Arguments *arguments)
{
    if (arguments->files.count > 1 || (!arguments->files.count && flag_given(arguments, FLAG_DEFINE)))
        return wrong_call(arguments->command, NULL, "give one file, or no file and no `-D`");
    return arguments->files.count ? show_program(arguments) : show_recent(arguments);
}

const Command status_command = {
    .name = "status",
    .summary = "show what has become of a program's jobs",
    .operands = "[FILE]",
    .flags =
        (const FlagUse[]){
            {FLAG_JSON, "print one object a job; with no file, one a program"},
            {FLAG_DEFINE, "the latest run that had this value; may be repeated"},
            {FLAG_HELP, NULL},
        },
    .examples = "  jsl status pipeline.jsl\n"
                "  jsl status\n",
    .run = run_status,
};
