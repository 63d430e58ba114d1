/* From a record's files to its entries. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "compiler/base/json.h"
#include "compiler/record/files.h"
#include "compiler/record/history.h"

const char *const job_state_names[JOB_STATES] = {"unknown", "pending",   "running", "succeeded",
                                                 "failed",  "cancelled", "skipped"};
const char *const phase_names[PHASE_WITHDRAWN + 1] = {"begun", "submitted", "released", "withdrawn"};

Strings list_folder(Arena *arena, const char *folder, const char *prefix)
{
    Strings names = {0};
    struct dirent **found = NULL;
    int count = scandir(folder, &found, NULL, versionsort);
    for (int i = 0; i < count; i++) {
        if (starts_with(found[i]->d_name, prefix) && (found[i]->d_name[0] != '.' || *prefix == '.'))
            PUSH(arena, names, arena_strdup(arena, found[i]->d_name));
        free(found[i]);
    }
    free(found);
    return names;
}

/* ---- The header ---- */

static const char *damaged(const Record *record, const char *why)
{
    return arena_printf(record->arena, "is damaged (%s)", why);
}

static bool take_texts(Arena *arena, const json_t *list, Strings *texts)
{
    for (size_t i = 0; json_is_string(json_array_get(list, i)); i++)
        PUSH(arena, *texts, json_string_value(json_array_get(list, i)));
    return json_is_array(list) && texts->count == json_array_size(list);
}

static bool take_kepts(Record *record, const json_t *kepts)
{
    size_t index;
    const json_t *item;
    json_array_foreach(kepts, index, item)
    {
        if (json_integer_value(item) < 1 || json_integer_value(item) >= record->number)
            return false;
        PUSH(record->arena, record->kepts, (uint32_t)json_integer_value(item));
    }
    return json_is_array(kepts);
}

const char *read_header(Record *record)
{
    json_error_t error;
    json_t *header =
        json_load_file(arena_printf(record->arena, "%s/" HEADER_FILE, record->folder), 0, &error);
    if (!header)
        return damaged(record, HEADER_FILE " is missing, or is not JSON");
    json_int_t format = json_integer_value(json_object_get(json_owned_by(record->arena, header), "format"));
    if (format > RECORD_FORMAT)
        return arena_printf(record->arena, "is from a later release of jsl (format %lld)", (long long)format);
    json_int_t time;
    int is_partial, count;
    if (format < 1 ||
        json_unpack(header, "{s:s,s:s,s:s,s:s,s:I,s:b,s:i}", "system", &record->system, "file", &record->file,
                    "directory", &record->directory, "host", &record->host, "time", &time, "partial",
                    &is_partial, "jobs", &count) != 0 ||
        time < 0 || time > UINT32_MAX * 16LL || !take_kepts(record, json_object_get(header, "keeps")) ||
        !take_texts(record->arena, json_object_get(header, "defines"), &record->defines) ||
        !take_texts(record->arena, json_object_get(header, "reservations"), &record->reservations))
        return damaged(record, HEADER_FILE " lacks a key, or has a wrong value");
    record->time = time;
    record->is_partial = is_partial;
    record->job_count = (uint32_t)count;
    return NULL;
}

/* ---- The jobs ---- */

void index_entry(Record *record, Entry *entry)
{
    entry->record = record;
    PUSH(record->arena, record->entries, entry);
    map_put(record->arena, &record->by_name, entry->name, entry);
    if (!entry->sweep)
        return;
    Entries *members = map_get_or_add(record->arena, &record->sweeps, entry->sweep, sizeof *members);
    PUSH(record->arena, *members, entry);
}

/* A wait is a scheme, a blank and a name. */
static bool take_wait(Record *record, Entry *entry, const char *text)
{
    for (DependencyKind kind = AFTER_OK; kind < DEPENDENCY_KINDS; kind++) {
        size_t length = strlen(dependency_rules[kind].scheme);
        if (!starts_with(text, dependency_rules[kind].scheme) || text[length] != ' ')
            continue;
        const char *name = text + length + 1;
        PUSH(record->arena, entry->waits, (RecordedWait){kind, name});
        return map_get(&record->by_name, name) || map_get(&record->sweeps, name);
    }
    return false;
}

static bool read_job(Record *record, const Line *line)
{
    const char *const *texts = line->texts;
    Entry *entry = NEW(record->arena, Entry);
    *entry = (Entry){.name = texts[KEY_JOB],
                     .sweep = texts[KEY_SWEEP],
                     .values = texts[KEY_VALUES],
                     .identity = texts[KEY_IDENTITY],
                     .digest = texts[KEY_DIGEST],
                     .request = texts[KEY_REQUEST],
                     .retries = line->numbers[KEY_RETRY],
                     .kept_number = line->numbers[KEY_KEPT],
                     .kept_name = texts[KEY_AS] ? texts[KEY_AS] : texts[KEY_JOB]};
    if (!entry->name || !entry->identity || !entry->digest || !entry->sweep != !entry->values ||
        entry->kept_number >= record->number || map_get(&record->by_name, entry->name))
        return false;
    EACH (wait, line->waits)
        if (!take_wait(record, entry, *wait))
            return false;
    index_entry(record, entry);
    return true;
}

/* ---- What is said of them ---- */

static int position_of(const char *name, const char *const *names, int count)
{
    while (count-- > 0 && !same_text(names[count], name))
        ;
    return count;
}

static Entry *entry_of(Record *record, const Line *line)
{
    const char *id = line->texts[KEY_ID] ? line->texts[KEY_ID] : line->texts[KEY_PART];
    if (line->texts[KEY_JOB] || !id)
        return line->texts[KEY_JOB] ? map_get(&record->by_name, line->texts[KEY_JOB]) : NULL;
    /* Two clusters may give the same id. */
    const char *cluster = line->texts[KEY_CLUSTER];
    Entry *entry =
        cluster ? map_get(&record->by_id, arena_printf(record->arena, "%s/%s", cluster, id)) : NULL;
    return entry ? entry : map_get(&record->by_id, id);
}

static bool take_report(const Line *line, Report *report)
{
    int state = line->texts[KEY_STATE] ? position_of(line->texts[KEY_STATE], job_state_names, JOB_STATES) : 0;
    *report = (Report){state < 0 ? JOB_UNKNOWN : (JobState)state, line->numbers[KEY_ATTEMPT],
                       (int)line->numbers[KEY_EXIT], (int)line->numbers[KEY_SIGNAL], line->texts[KEY_CAUSE]};
    return state >= 0;
}

static void take_logs(Entry *entry, const Line *line)
{
    entry->log = line->texts[KEY_LOG] ? line->texts[KEY_LOG] : entry->log;
    entry->errors = line->texts[KEY_ERRORS] ? line->texts[KEY_ERRORS] : entry->errors;
}

static void take_ids(Record *record, Entry *entry, const Line *line)
{
    const char *id = line->texts[KEY_ID], *part = line->texts[KEY_PART], *cluster = line->texts[KEY_CLUSTER];
    if (id) {
        entry->id = id;
        map_put(record->arena, &record->by_id, id, entry);
    }
    if (id && cluster) {
        entry->cluster = cluster;
        map_put(record->arena, &record->by_id, arena_printf(record->arena, "%s/%s", cluster, id), entry);
    }
    if (part && !strings_contain(&entry->parts, part)) {
        PUSH(record->arena, entry->parts, part);
        map_put(record->arena, &record->by_id, part, entry);
    }
}

static bool read_told(Record *record, const Line *line)
{
    const char *phase_name = line->texts[KEY_PHASE];
    int phase = phase_name ? position_of(phase_name, phase_names, LENGTH_OF(phase_names)) : 0;
    Report report;
    if (phase < 0 || !take_report(line, &report))
        return false;
    if ((Phase)phase > record->phase)
        record->phase = (Phase)phase;
    if (line->texts[KEY_NOTE] && line->texts[KEY_VALUE])
        map_put(record->arena, &record->notes, line->texts[KEY_NOTE], line->texts[KEY_VALUE]);
    Entry *entry = entry_of(record, line);
    if (!entry)
        return true;
    if (line->texts[KEY_JOB])
        take_ids(record, entry, line);
    take_logs(entry, line);
    report.attempt = report.attempt ? report.attempt : entry->told.attempt;
    if (report.state && !state_is_final(entry->told.state))
        entry->told = report;
    return true;
}

/* The hosts of one attempt are in no order, so there an end beats a start, and a failure a success. */
static bool read_witnessed(Record *record, const Line *line)
{
    Report report;
    if (!take_report(line, &report))
        return false;
    Entry *entry = entry_of(record, line);
    if (!entry)
        return true;
    const Report *before = &entry->witnessed;
    report.attempt = report.attempt ? report.attempt : 1;
    bool is_news = !state_is_final(before->state) || report.state > JOB_SUCCEEDED;
    if (report.attempt >= before->attempt)
        take_logs(entry, line);
    if (report.state && (report.attempt > before->attempt || (report.attempt == before->attempt && is_news)))
        entry->witnessed = report;
    return true;
}

static bool read_doom(Record *record, const Line *line)
{
    Entry *entry = entry_of(record, line);
    if (entry && !entry->is_doomed)
        PUSH(record->arena, record->doomed, entry);
    if (entry) {
        entry->is_doomed = true;
        entry->follows_doom |= line->texts[KEY_STATE] != NULL;
    }
    return true;
}

/* Those of `folder`, which is "" or ends in a slash, that have not been read before. */
static const char *read_each(Record *record, const char *folder, const char *prefix, LineReader *read)
{
    Arena scratch = {0};
    const char *first_fault = NULL;
    Strings names = list_folder(&scratch, arena_printf(&scratch, "%s/%s", record->folder, folder), prefix);
    EACH (name, names) {
        const char *path = arena_printf(&scratch, "%s%s", folder, *name);
        if (map_get(&record->files_read, path))
            continue;
        map_put(record->arena, &record->files_read, arena_strdup(record->arena, path), record);
        const char *fault = read_lines(record, path, read);
        first_fault = first_fault ? first_fault : fault;
    }
    arena_free(&scratch);
    return first_fault;
}

Entries record_new_dooms(Record *record)
{
    record->doomed = (Entries){0};
    read_each(record, "", CANCEL_PREFIX, read_doom);
    return record->doomed;
}

bool author_lives(const Record *record)
{
    int lock = open(arena_printf(record->arena, "%s/" LOCK_FILE, record->folder), O_RDONLY | O_CLOEXEC);
    bool is_held = lock >= 0 && flock(lock, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (lock >= 0)
        close(lock);
    return is_held;
}

/* A copy that has no jobs passes over all lines but those of the phase. */
bool has_been_released(Record *record)
{
    Arena scratch = {0};
    Record copy = {.arena = &scratch, .folder = record->folder, .phase = record->phase};
    bool is_damaged = copy.phase < PHASE_RELEASED && read_lines(&copy, AUTHOR_FILE, read_told);
    if (copy.phase < PHASE_RELEASED)
        read_each(&copy, "", SEEN_PREFIX, read_told);
    arena_free(&scratch);
    record->phase = copy.phase;
    return is_damaged || copy.phase >= PHASE_RELEASED;
}

/* The lock comes first: if its holder is gone by then, all that it wrote is there. */
const char *read_body(Record *record)
{
    record->has_author = author_lives(record);
    const char *fault = read_lines(record, JOBS_FILE, read_job);
    if (!fault && record->entries.count != record->job_count)
        fault = arena_printf(record->arena, JOBS_FILE " has %u of its %u jobs", record->entries.count,
                             record->job_count);
    fault = fault ? fault : read_lines(record, AUTHOR_FILE, read_told);
    fault = fault ? fault : read_each(record, "", SEEN_PREFIX, read_told);
    fault = fault ? fault : read_each(record, "", CANCEL_PREFIX, read_doom);
    if (fault)
        return damaged(record, fault);
    /* A node that dies may tear a line, which says nothing against the other jobs. */
    record->blemish = read_each(record, WITNESS_FOLDER "/", "", read_witnessed);
    return NULL;
}

Record *record_reread(Arena *arena, const Record *record)
{
    Record *fresh = NEW(arena, Record);
    *fresh = (Record){.arena = arena, .folder = record->folder, .number = record->number, .lock = -1};
    return read_header(fresh) || read_body(fresh) ? NULL : fresh;
}
