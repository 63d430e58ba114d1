/* What the parts of printing jobs as a program share. */
#ifndef JSL_IMPORT_PRINT_PARTS_H
#define JSL_IMPORT_PRINT_PARTS_H

#include "compiler/import/print/write.h"

typedef struct {
    Arena *arena;
    Text text;
    Map files; /* of the job being printed, by name */
} Printer;

/* program.c: what a job's block holds, in order, but for the jobs of a batch. It ends with NULL. */
typedef void JobSection(Printer *printer, const Job *job);
extern JobSection *const job_sections[];

/* sweep.c: whether one range gives the jobs' ids, and one block can hold their statements. */
bool sweep_is_printable(Arena *arena, const Sweep *sweep);
void print_sweep(Printer *printer, const Sweep *sweep);

/* tidy.c: copies of the jobs that mean the same, with what the language spells otherwise respelt. */
Jobs tidy_jobs(Arena *arena, const Jobs *jobs);

/* types.c: a type's or subsystem's name as the program has it. */
const char *declared_as(Arena *arena, const char *name);
/* The `use`, `subsystem` and `type` lines. Without `use_modules`, the program declares all for itself. */
void print_declarations(Printer *printer, const Jobs *jobs, bool use_modules);

/* resources.c: the request, with the tasks that must stand in their slots. */
void print_resources(Printer *printer, const Job *job);
/* The task that stands in the job's own block, if there is one. */
void print_job_task(Printer *printer, const Job *job);

/* settings.c: dependencies, and the settings that come before the request. */
void print_settings(Printer *printer, const Job *job);
void print_environment(Printer *printer, const Environment *environment);
/* Each `option`, `attr`, `config` and `file`. */
void print_attachments(Printer *printer, const Job *job);
Map files_by_name(Arena *arena, const Job *job);
/* The text of the task's script, or NULL if it has none that `script` can give. */
const char *script_text(const Job *job, const Map *files, const Task *task);

/* constraint.c: an RFC 31 constraint as `require` takes it; NULL if it has no such spelling. */
const char *constraint_query(Arena *arena, json_t *constraint);

/* compare.c: warns of each thing that `printed` says otherwise than `job`. */
void compare_jobs(const Job *job, const Job *printed, Diagnostics *diagnostics);

#endif
