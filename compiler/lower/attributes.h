/* The `attributes` of a job, as RFC 14 has them. A jobspec carries them all, and a plan their constraint. */
#ifndef JSL_LOWER_ATTRIBUTES_H
#define JSL_LOWER_ATTRIBUTES_H

#include "compiler/lower/emitter.h"

/* These return a new reference. */
json_t *jobspec_attributes(const Emitter *emitter, const Job *job, json_t *shell_options);
json_t *jobspec_environment(const Environment *environment); /* NULL if it is empty */
json_t *jobspec_constraints(const Job *job);                 /* NULL if it requires nothing */

#endif
