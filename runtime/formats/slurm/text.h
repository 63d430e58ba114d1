/* How Slurm spells times and lists of hosts, and the `Key=value` records that `scontrol show` prints. */
#ifndef JSL_FORMATS_SLURM_TEXT_H
#define JSL_FORMATS_SLURM_TEXT_H

#include "runtime/formats/cluster.h"

/* ---- times.c: each is false for what Slurm refuses ---- */

/* Reads digits and moves past them. */
bool slurm_read_digits(const char **text, int64_t *number);
bool slurm_is_unlimited(const char *text);
/* "90", "10:30", "1:00:00", "2-12" and the like. Unlimited is 0. */
bool slurm_read_seconds(const char *text, int64_t *seconds);

/* ---- hostlist.c ---- */

/*
 * Like jslm_hostlist_each, but a name may have several [...], each range has its own width, and blanks part
 * names as commas do. "(null)" is empty. `error` is filled in only for a fault in the list.
 */
jslm_status slurm_hostlist_each(const char *text, jslm_host_visitor *visit, void *context, jslm_error *error);

/* ---- records.c ---- */

typedef struct {
    const char *key, *value;
    jslm_position position; /* of the key */
    const char *file;       /* NULL unless it was included */
} SlurmField;

/* The first field tells its kind. */
typedef struct {
    const SlurmField *fields;
    size_t count;
} SlurmRecord;

/* A value that people write, which may hold blanks, `=` and newlines. */
typedef struct {
    const char *key;
    const char *next_key; /* the field that always follows it; NULL if nothing after it can be trusted */
} SlurmFreeText;

typedef struct {
    const char *first_key;    /* "NodeName" */
    const char *telltale_key; /* every record has it before any open-ended text, and no quoted line would */
    SlurmFreeText free_texts[4];                             /* they are passed over */
    bool (*visit)(void *context, const SlurmRecord *record); /* the record lasts for the call */
} SlurmRecordKind;

/* scontrol.c */
extern const SlurmRecordKind slurm_node_kind, slurm_partition_kind;

/*
 * Visits the records in what `scontrol show` printed, with or without --oneliner. It cuts up `text`, which
 * ends in a NUL. A value ends at the first blank. Lines that are no part of a record of these kinds are
 * passed over.
 */
bool slurm_records_each(char *text, const SlurmRecordKind *kinds, size_t kind_count, void *context,
                        ClusterError *error);
/* The first with exactly this key, or NULL. */
const SlurmField *slurm_field(const SlurmRecord *record, const char *key);
/* Like cluster_fail, at a field. */
__attribute__((format(printf, 3, 4))) bool slurm_fail(ClusterError *error, const SlurmField *field,
                                                      const char *format, ...);

#endif
