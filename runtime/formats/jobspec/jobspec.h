/* Reads jobspecs in JSON straight into the jobs that libjslmatch encodes. jslformats.h reads a single one. */
#ifndef JSL_FORMATS_JOBSPEC_JOBSPEC_H
#define JSL_FORMATS_JOBSPEC_JOBSPEC_H

#include "jslformats.h"

/* The jobspec lasts for the call, and may be changed. False ends the reading. */
typedef bool JobspecVisitor(void *context, jslf_jobspec *jobspec);

/* Visits the jobspecs, and those in lists, that follow one another. False at a fault or if a visit says so.
 */
bool jobspec_read_each(jslf_reader *reader, const char *text, size_t size, JobspecVisitor *visit,
                       void *context);

#endif
