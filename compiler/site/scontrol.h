/* The records that `scontrol show` prints, of words KEY=VALUE, and what they say is in use. */
#ifndef JSL_SITE_SCONTROL_H
#define JSL_SITE_SCONTROL_H

#include "compiler/site/holder.h"
#include "runtime/formats/slurm/text.h"

typedef VECTOR(SlurmRecord) Records;

/* Those of one kind, whose `visit` is not used. False, with a whole sentence, if one is cut short. */
bool records_of(Arena *arena, const char *text, SlurmRecordKind kind, Records *records, ClusterError *error);
/* The value of the first field with this key; "" if there is none, or it is "(null)". */
const char *field_of(SlurmRecord record, const char *key);
/* 0 unless it starts with a digit. */
uint64_t number_of(SlurmRecord record, const char *key);

/* With --details, and with times in seconds since the epoch. */
typedef struct {
    const char *nodes, *jobs, *reservations;
    bool hides_jobs; /* those of other users */
} SlurmAnswers;

/* slurm_use.c: false, with a whole sentence, for a record that cannot be understood. */
bool slurm_holders(Arena *arena, const jslm_cluster *cluster, const SlurmAnswers *answers, Holders *holders,
                   ClusterError *error);

#endif
