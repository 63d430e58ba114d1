/* Writing a record's files. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "compiler/base/disk.h"
#include "compiler/base/json.h"
#include "compiler/record/files.h"

void text_add_member_text(Text *line, const char *key, const char *text)
{
    if (!text)
        return;
    text_add(line, ", \"");
    text_add(line, key);
    text_add(line, "\": ");
    text_add_json_string(line, text);
}

static void add_number(Text *line, const char *key, int64_t number)
{
    if (number)
        text_printf(line, ", \"%s\": %lld", key, (long long)number);
}

static void begin_line(Text *line, const char *name)
{
    text_add(line, "{\"job\": ");
    text_add_json_string(line, name);
}

void text_add_report_members(Text *line, Report report)
{
    text_add_member_text(line, "state", job_state_names[report.state]);
    add_number(line, "attempt", report.attempt);
    add_number(line, "exit", report.exit_status);
    add_number(line, "signal", report.signal);
    text_add_member_text(line, "cause", report.cause);
}

void text_add_report(Text *lines, const char *name, Report report, const char *id, const char *log,
                     const char *errors)
{
    begin_line(lines, name);
    text_add_member_text(lines, "id", id);
    text_add_report_members(lines, report);
    text_add_member_text(lines, "log", log);
    text_add_member_text(lines, "errors", errors);
    text_add(lines, "}\n");
}

void text_add_doom(Text *lines, const Entry *entry)
{
    begin_line(lines, entry->name);
    text_add(lines, "}\n");
    if (entry->follows_doom)
        text_add_report(lines, entry->name, (Report){.state = JOB_SKIPPED}, NULL, NULL, NULL);
}

void text_add_phase(Text *lines, Phase phase)
{
    text_printf(lines, "{\"phase\": \"%s\"}\n", phase_names[phase]);
}

static void add_job(Text *lines, const Entry *entry)
{
    begin_line(lines, entry->name);
    text_add_member_text(lines, "sweep", entry->sweep);
    text_add_member_text(lines, "values", entry->values);
    text_add_member_text(lines, "identity", entry->identity);
    text_add_member_text(lines, "digest", entry->digest);
    text_add_member_text(lines, "request", entry->request);
    add_number(lines, "retry", entry->retries);
    add_number(lines, "kept", entry->kept_number);
    text_add_member_text(lines, "as", same_text(entry->kept_name, entry->name) ? NULL : entry->kept_name);
    Text words = {0};
    EACH (wait, entry->waits) {
        text_truncate(&words, 0);
        text_printf(&words, "%s %s", dependency_rules[wait->kind].scheme, wait->name);
        text_add(lines, wait == entry->waits.items ? ", \"waits\": [" : ", ");
        text_add_json_string(lines, words.data);
    }
    text_free(&words);
    text_add(lines, entry->waits.count ? "]}\n" : "}\n");
}

static void add_texts(Text *line, const char *key, const Strings *texts)
{
    text_printf(line, ", \"%s\": [", key);
    EACH (text, *texts) {
        text_add(line, text == texts->items ? "" : ", ");
        text_add_json_string(line, *text);
    }
    text_add_char(line, ']');
}

static void add_header(Text *text, const Record *record)
{
    text_printf(text, "{\"format\": %d", RECORD_FORMAT);
    text_add_member_text(text, "system", record->system);
    text_add_member_text(text, "file", record->file);
    text_add_member_text(text, "directory", record->directory);
    text_add_member_text(text, "host", record->host);
    text_printf(text, ", \"time\": %lld, \"partial\": %s, \"jobs\": %u", (long long)record->time,
                record->is_partial ? "true" : "false", record->entries.count);
    add_texts(text, "defines", &record->defines);
    add_texts(text, "reservations", &record->reservations);
    text_add(text, ", \"keeps\": [");
    EACH (number, record->kepts)
        text_printf(text, "%s%u", number == record->kepts.items ? "" : ", ", *number);
    text_add(text, "]}\n");
}

/* NFS may tell of a failure only at the close. */
static int write_and_close(int descriptor, const Text *text)
{
    if (descriptor < 0)
        return errno;
    int failure = write_fully(descriptor, text_string(text), text->length);
    return close(descriptor) != 0 && !failure ? errno : failure;
}

/* Empties the text. */
static int append(const Record *record, const char *name, Text *text)
{
    Text path = {0};
    text_printf(&path, "%s/%s", record->folder, name);
    int failure = write_and_close(open(path.data, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600), text);
    text_free(&path);
    text_truncate(text, 0);
    return failure;
}

int record_tell(Record *record, Text *lines)
{
    return append(record, AUTHOR_FILE, lines);
}

int write_record(Record *record)
{
    Arena *arena = record->arena;
    int lock = open(arena_printf(arena, "%s/" LOCK_FILE, record->folder), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock < 0)
        return errno;
    record->lock =
        fcntl(lock, F_DUPFD_CLOEXEC, STDERR_FILENO + 1); /* or it could stand in for a closed stream */
    close(lock);
    if (record->lock < 0 || flock(record->lock, LOCK_EX | LOCK_NB) != 0 ||
        mkdir(arena_printf(arena, "%s/" WITNESS_FOLDER, record->folder), 0700) != 0 ||
        mkdir(arena_printf(arena, "%s/" LOG_FOLDER, record->folder), 0700) != 0)
        return errno;
    Text text = {0};
    add_header(&text, record);
    int failure = append(record, HEADER_FILE, &text);
    EACH (entry, record->entries)
        add_job(&text, *entry);
    failure = failure ? failure : append(record, JOBS_FILE, &text);
    text_truncate(&text, 0);
    EACH (entry, record->entries)
        if ((*entry)->told.state)
            text_add_report(&text, (*entry)->name, (*entry)->told, NULL, NULL, NULL);
    if (record->phase != PHASE_BEGUN)
        text_add_phase(&text, record->phase);
    failure = failure ? failure : record_tell(record, &text);
    text_free(&text);
    return failure;
}

int add_lines(const Record *record, const char *prefix, const Text *lines)
{
    char *draft = arena_printf(record->arena, "%s/.%sXXXXXX", record->folder, prefix);
    int failure = write_and_close(mkostemp(draft, O_CLOEXEC), lines);
    /* The draft's name is free again after this, so the time keeps a later one from replacing it. */
    const char *name = arena_printf(record->arena, "%s/%s%lld-%s.jsonl", record->folder, prefix,
                                    (long long)time(NULL), draft + strlen(draft) - strlen("XXXXXX"));
    if (!failure && rename(draft, name) != 0)
        failure = errno;
    if (failure)
        unlink(draft);
    return failure;
}
