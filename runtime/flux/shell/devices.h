/* The cores, threads and GPUs that grants come to on one host. */
#ifndef JSL_RUNTIME_FLUX_SHELL_DEVICES_H
#define JSL_RUNTIME_FLUX_SHELL_DEVICES_H

#include <jansson.h>

#include "jslmatch.h"

/* Start from {0}. */
typedef struct {
    jslm_idset cores, gpus;
    json_t *threads; /* of cores that it has only in part: [[core, index in it], ...]; or NULL */
    int64_t named_cores;
} Devices;

/* What is exclusive comes with all that is in it. A shared core only holds the threads that follow. */
bool devices_add(Devices *devices, const jslm_cluster *cluster, const jslm_grant *grant, bool holds_grants);
/* Appends cores, threads and GPUs to a list. Like devices_add, false when out of memory. */
bool devices_append(const Devices *devices, json_t *list);
void devices_free(Devices *devices);

#endif
