/* Jobspecs (RFC 14, RFC 25 and v2) as IR. Their types need no declaring, and nothing in them is ignored. */
#ifndef JSL_IMPORT_JOBSPEC_H
#define JSL_IMPORT_JOBSPEC_H

#include "compiler/import/document.h"
#include "compiler/ir/program.h"

/* Gathers the documents of one file into a program. Set `diagnostics` and leave the rest zeroed. */
typedef struct {
    Diagnostics *diagnostics;
    Program program;
    Map types, sweeps;
    Map names; /* each id in use, to how many jobs have asked for it */
} JobspecReader;

/* Adds a job, `damaged` if the document has an error. The document and its places may be freed afterwards. */
void import_jobspec(JobspecReader *reader, const Field *document);

/* The same for a jobspec or a list of them. */
void import_document(JobspecReader *reader, const Field *document);
/* Call last: binds the jobs' dependencies on one another. */
Program *import_finish(JobspecReader *reader);

/* Reads JSON documents one after another, each a jobspec or a list of them. */
Program *import_json_jobspecs(const Source *source, Diagnostics *diagnostics);
/* The same for the documents of a YAML stream. */
Program *import_yaml_jobspecs(const Source *source, Diagnostics *diagnostics);

#endif
