/* The parts of the jobspec reader, for each other's use. */
#ifndef JSL_IMPORT_JOBSPEC_PARTS_H
#define JSL_IMPORT_JOBSPEC_PARTS_H

#include "compiler/import/jobspec/jobspec.h"
#include "runtime/formats/jobspec/rules.h"

#define IN_JOB_FOLDER "{{tmpdir}}/"

/* The reading of one document. */
typedef struct {
    JobspecReader *reader;
    Diagnostics *diagnostics;
    Arena *arena;
    Arena scratch;
    Job *job;
    const Field *document;
    int64_t version;
    unsigned scripts;      /* the number in the last name that was tried for one */
    size_t earlier_errors; /* those of other documents */
    Map labels;            /* to resources */
    Map taken;             /* the paths of the attributes that became something else, and of those above */
} JobReading;

/* Adds a job. With `entry`, it is one that `batch` holds, and `entry` describes it. */
void add_job(JobspecReader *reader, const Field *document, Job *batch, const Field *entry);

/* An integer, a dictionary, an idset or an RFC 45 range. After an error, exactly 1. */
Count read_count(const Field *field);
/* A `with` of `parent`, which may be NULL. */
void read_resources(JobReading *reading, const Field *list, Resource *parent);
/* Call these two once all written labels are known. */
void check_edges(JobReading *reading);
void label_slots(JobReading *reading);
const Type *type_named(JobReading *reading, const char *name);

/* Whether a task has a key that RFC 14 lacks, `script` or `resources`. */
bool has_later_form(const Field *tasks);
/* The tasks, and the resources that they run on. */
void read_tasks(JobReading *reading, const Field *document);

/* `attributes.system.SECTION.KEY`, or NULL. */
const json_t *system_member(const JobReading *reading, const char *section, const char *key);
void read_attributes(JobReading *reading, const Field *attributes);
TextSetting read_text(const Field *field);
Environment read_environment(JobReading *reading, const Field *object);
/* Keeps a value of free form for the IR, unless it nests too deeply. */
json_t *keep_value(JobReading *reading, const Field *field);
/* Adds the field, with the last `depth` keys of its path. */
void keep_attribute(JobReading *reading, Attributes *list, const Field *field, int depth);
/* Says that an attribute now has a place of its own in the IR, so that it is not also kept as it is. */
void take_attribute(JobReading *reading, const Field *field);
bool is_taken(JobReading *reading, const Field *field);

/* These take from `attributes.system` what the language has a word for. */
void lift_batch(JobReading *reading, const Field *files, const Field *options);
void lift_files(JobReading *reading, const Field *files);
void lift_shell_options(JobReading *reading, const Field *options);
void lift_own_settings(JobReading *reading, const Field *own);

/* An RFC 37 entry; false if an EmbeddedFile cannot hold all of it. */
bool read_file(Arena *arena, const Field *entry, EmbeddedFile *file);
/* Gives `task` the script, under the first free name of script, script-2, ... */
void embed_script(JobReading *reading, const Field *text, Task *task);

/* The NAME of an id NAME.NUMBER, or NULL. */
const char *sweep_name_of(Arena *arena, const Job *job);
/* Puts the job in that sweep; false if its name is not `name`.NUMBER. */
bool join_sweep(JobspecReader *reader, Job *job, const char *name);

#endif
