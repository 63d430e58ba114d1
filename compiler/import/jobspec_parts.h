/* The parts of the jobspec reader, for each other's use. */
#ifndef JSL_IMPORT_JOBSPEC_PARTS_H
#define JSL_IMPORT_JOBSPEC_PARTS_H

#include "compiler/import/jobspec.h"

/* The reading of one document. */
typedef struct {
    JobspecReader *reader;
    Diagnostics *diagnostics;
    Arena *arena;
    Arena scratch;
    Job *job;
    Map labels; /* to resources */
} JobReading;

/* An integer, a dictionary, an idset or an RFC 45 range. After an error, exactly 1. */
Count read_count(Diagnostics *diagnostics, const Field *field);
void read_resources(JobReading *reading, const Field *list);
void read_attributes(JobReading *reading, const Field *attributes);
Environment read_environment(JobReading *reading, const Field *object);
/* Keeps a value of free form for the IR, unless it nests too deeply. */
json_t *keep_value(JobReading *reading, const Field *field);

#endif
