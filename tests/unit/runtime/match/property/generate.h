/* Random clusters and jobs. A seed gives the same ones on every machine. */
#ifndef JSL_TESTS_MATCH_PROPERTY_GENERATE_H
#define JSL_TESTS_MATCH_PROPERTY_GENERATE_H

#include "tests/unit/runtime/match/oracle/model.h"

typedef struct {
    uint64_t state;
} Dice;

/* A number from the environment, such as JSL_SEED. */
long dice_setting(const char *name, long otherwise);
/* From `low` to `high`, both included. */
int dice_roll(Dice *dice, int low, int high);
bool dice_chance(Dice *dice, int percent);
/* One of a set that is not empty. */
int dice_pick(Dice *dice, VertexSet set);

void generate_cluster(Dice *dice, ModelCluster *cluster);
void generate_job(Dice *dice, const ModelCluster *cluster, ModelJob *job);
/* With suppliers and flow pools; with edges, flows and requests down a subsystem. */
void generate_linked_cluster(Dice *dice, ModelCluster *cluster);
void generate_linked_job(Dice *dice, const ModelCluster *cluster, ModelJob *job);

#endif
