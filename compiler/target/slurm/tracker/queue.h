/* What one cluster's controller and accounting say of a record's jobs. */
#ifndef JSL_TARGET_SLURM_QUEUE_H
#define JSL_TARGET_SLURM_QUEUE_H

#include "compiler/record/record.h"

/* One job, also of an array. A heterogeneous job has one, under the id of its first part. */
typedef struct {
    const char *id;
    Entry *entry; /* NULL for a gate, and for a job that the driver had no time to note */
    Report report;
    bool is_held, is_completing, ran_out_of_time;
    const char *waits; /* as Slurm spells them, if they were asked for */
    bool is_chosen;    /* for the caller */
} Row;

typedef struct {
    Record *record;
    const char *cluster; /* as entries have it: NULL for the one that the driver ran on */
    const char *option;  /* --clusters, if the commands need it from here */
    Map entries;         /* those that were asked about, by id */
    VECTOR(Row) rows;
} Queue;

typedef VECTOR(Queue) Queues;

Queues queues_of(Record *record, const Entries *entries);

/* Sets `rows`. This and the next return NULL, or why they could not. */
const char *queue_list(Queue *queue, bool with_waits);
/* Runs the words, which end in NULL, with a few hundred of `ids` at a time. Slurm's refusals are passed over.
 */
const char *queue_run(const Queue *queue, const char *const *words, const Strings *ids);
/* Sets `now` of the entries that have none, if there is accounting and it has their end. */
void queue_ask_accounting(const Queue *queue);
/* Whether Slurm's commands here reach the cluster that the driver ran on. */
bool is_own_cluster(Record *record);

/* The id of its array, or else its own. */
const char *submission_of(Arena *arena, const char *id);

#endif
