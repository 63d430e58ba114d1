/* What the files of this folder ask of each other. */
#ifndef JSL_FORMATS_SLURM_PARTS_H
#define JSL_FORMATS_SLURM_PARTS_H

#include "runtime/formats/input.h"
#include "runtime/formats/model/assembly.h"
#include "runtime/formats/slurm/site.h"

/* ---- site.c ---- */

/* n2 comes before n10. */
void slurm_sort_names(const char **names, size_t count);

/* ---- partitions.c ---- */

void slurm_assemble_queues(const SlurmSite *site, Assembly *assembly);

/* ---- conf_text.c ---- */

/* The settings of a slurm.conf and of what it includes, in order. Start from {.error = ...}. */
typedef struct {
    ClusterError *error;
    jslm_buffer fields; /* of SlurmField. One with no key ends a line; one with no value is no Key=value. */
    jslm_buffer blocks; /* of pointers to the memory that they lie in */
} SlurmConf;

/* Reads all of an input that is open. The text ends in its only NUL. */
bool slurm_load(Input *input, jslm_buffer *text, ClusterError *error);
/* With no `path`, nothing can be included. */
bool slurm_conf_split(SlurmConf *conf, const char *text, const char *path);
void slurm_conf_free(SlurmConf *conf);

/* ---- conf.c and scontrol.c: the site borrows their text ---- */

/* Whether only a slurm.conf would have this key. */
bool slurm_is_telling_key(const char *key);
bool slurm_conf_read(SlurmSite *site, const SlurmConf *conf);
bool slurm_scontrol_read(SlurmSite *site, char *text);

/* ---- conf_node.c ---- */

/* What a NodeName line states, over the DEFAULT lines before it. */
typedef struct {
    SlurmField boards, sockets, board_sockets, socket_cores, threads, cpus, procs;
    SlurmField kept_cores, kept_cpus, memory, kept_memory, features, gres, state;
} SlurmNodeLine;

bool slurm_work_out_node(const SlurmNodeLine *line, SlurmNode *node, ClusterError *error);
bool slurm_read_conf_state(const SlurmField *state, bool *down, ClusterError *error);

#endif
