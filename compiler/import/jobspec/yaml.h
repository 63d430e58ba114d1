/* The parts of the YAML reader, for each other's use. */
#ifndef JSL_IMPORT_JOBSPEC_YAML_H
#define JSL_IMPORT_JOBSPEC_YAML_H

#include <yaml.h>

#include "compiler/import/jobspec/document.h"

/* libyaml's events, one at a time, with their places in bytes. */
typedef struct {
    const Source *source;
    Diagnostics *diagnostics;
    yaml_parser_t parser;
    yaml_event_t event;
    Span span;                 /* of the event */
    size_t characters, offset; /* one place, as libyaml counts and in bytes */
} Events;

void events_open(Events *events, const Source *source, Diagnostics *diagnostics);
/* False after reporting a fault of syntax. */
bool events_next(Events *events);
/* Moves to the first event of the next document. False after a fault too. */
bool events_next_document(Events *events);
void events_close(Events *events);
/* The anchor that the event defines, copied; or NULL. */
const char *events_anchor(const Events *events, Arena *arena);

/* Whether the file is YAML whose aliases are defined, and is within the limits once they are expanded. */
bool check_yaml(const Source *source, Diagnostics *diagnostics);

/* The scalar that is the event, as a new reference; NULL after an error. */
json_t *read_yaml_scalar(const Events *events);

#endif
