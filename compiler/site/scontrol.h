/* The records that `scontrol show` prints, of words KEY=VALUE, and what they say is in use. */
#ifndef JSL_SITE_SCONTROL_H
#define JSL_SITE_SCONTROL_H

#include "compiler/site/holder.h"
#include "runtime/formats/cluster.h"

/* Each starts at a line that starts with this key, such as "NodeName=", and is copied as one line. */
Strings records_of(Arena *arena, const char *text, const char *first_key);
/* Where the value of the first word with this key starts, or NULL. The key includes its `=`. */
const char *field_at(const char *record, const char *key);
/* That value, up to a blank; "" if there is none, or it is "(null)". */
const char *field_of(Arena *arena, const char *record, const char *key);
/* 0 unless it starts with a digit. */
uint64_t number_of(const char *record, const char *key);

/* With --details, and with times in seconds since the epoch. */
typedef struct {
    const char *nodes, *jobs, *reservations;
    bool hides_jobs; /* those of other users */
} SlurmAnswers;

/* slurm_use.c: false, with a whole sentence, for a record that cannot be understood. */
bool slurm_holders(Arena *arena, const jslm_cluster *cluster, const SlurmAnswers *answers, Holders *holders,
                   ClusterError *error);

#endif
