/* Jobspecs (RFC 14, RFC 25 and v2) as IR. Their types need no declaring, and nothing in them is ignored. */
#ifndef JSL_IMPORT_JOBSPEC_H
#define JSL_IMPORT_JOBSPEC_H

#include "compiler/import/jobspec/document.h"
#include "compiler/ir/program.h"

/* Gathers the documents of one file into a program. Set `diagnostics` and leave the rest zeroed. */
typedef struct {
    Diagnostics *diagnostics;
    Program program;
    Map types, sweeps;
    Map words; /* of dependencies, each kept once */
    Map names; /* each id in use, to how many jobs have asked for it */
} JobspecReader;

/*
 * Adds the job of a jobspec, or of each in a list, `damaged` if it has an error. The document and its places
 * may be freed afterwards.
 */
void import_document(JobspecReader *reader, json_t *value, const Place *place);
/* Call last: binds the jobs' dependencies on one another. */
Program *import_finish(JobspecReader *reader);

/* Reads JSON documents one after another, each a jobspec or a list of them. */
Program *import_json_jobspecs(const Source *source, Diagnostics *diagnostics);
/* The same for the documents of a YAML stream. */
Program *import_yaml_jobspecs(const Source *source, Diagnostics *diagnostics);

#endif
