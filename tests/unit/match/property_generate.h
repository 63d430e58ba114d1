/* Random clusters and jobs. A seed gives the same ones on every machine. */
#ifndef JSL_TESTS_PROPERTY_GENERATE_H
#define JSL_TESTS_PROPERTY_GENERATE_H

#include "tests/unit/match/oracle_model.h"

typedef struct {
    uint64_t state;
} Dice;

/* From `low` to `high`, both included. */
int dice_roll(Dice *dice, int low, int high);
bool dice_chance(Dice *dice, int percent);

void generate_cluster(Dice *dice, ModelCluster *cluster);
void generate_job(Dice *dice, const ModelCluster *cluster, ModelJob *job);

#endif
