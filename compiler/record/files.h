/* The files of one record, for the rest of this folder. Those that return text say what went wrong, or NULL.
 */
#ifndef JSL_RECORD_FILES_H
#define JSL_RECORD_FILES_H

#include "compiler/record/record.h"

#define HEADER_FILE "record.json"
#define JOBS_FILE "jobs.jsonl"
#define AUTHOR_FILE "author.jsonl"
#define LOCK_FILE "lock"
#define SEEN_PREFIX "seen-"
#define CANCEL_PREFIX "cancel-"
#define WITNESS_FOLDER "witness"
#define DRAFT_PREFIX ".draft-" /* beside the records: one that is coming or going */
#define LOG_FOLDER "logs"

extern const char *const phase_names[PHASE_WITHDRAWN + 1];

/* ---- lines.c ---- */

typedef enum {
    KEY_JOB,
    KEY_ID,
    KEY_STATE,
    KEY_ATTEMPT,
    KEY_LOG,
    KEY_SWEEP,
    KEY_VALUES,
    KEY_IDENTITY,
    KEY_DIGEST,
    KEY_REQUEST,
    KEY_WAITS,
    KEY_RETRY,
    KEY_KEPT,
    KEY_AS,
    KEY_CLUSTER,
    KEY_PART,
    KEY_EXIT,
    KEY_SIGNAL,
    KEY_CAUSE,
    KEY_ERRORS,
    KEY_NOTE,
    KEY_VALUE,
    KEY_PHASE,
    KEY_COUNT
} Key;

typedef struct {
    const char *texts[KEY_COUNT]; /* NULL where a key is absent or null */
    uint32_t numbers[KEY_COUNT];
    Strings waits;
} Line;

/* False if the line makes no sense. */
typedef bool LineReader(Record *record, const Line *line);
/* Goes on after a bad line, and tells of the first. `name` is from the record's folder. */
const char *read_lines(Record *record, const char *name, LineReader *read);

/* ---- read.c ---- */

/* Sorted; none if it cannot be read. */
Strings list_folder(Arena *arena, const char *folder, const char *prefix);
/* These need only `arena` and `folder`, and the second the first. */
const char *read_header(Record *record);
const char *read_body(Record *record);
void index_entry(Record *record, Entry *entry);

/* ---- write.c ---- */

void text_add_doom(Text *lines, const Entry *entry);
/* Fills the record's new folder, and takes its lock. Returns 0 or an errno, as does the next. */
int write_record(Record *record);
/* A new file whose name starts so. It appears whole. */
int add_lines(const Record *record, const char *prefix, const Text *lines);

#endif
