#ifndef JSL_EVAL_CLUSTERS_CLUSTER_H
#define JSL_EVAL_CLUSTERS_CLUSTER_H

#include "compiler/eval/form.h"
#include "compiler/eval/module.h"

struct PartDraft;

/* The words of a `cluster` block that are not types. */
typedef struct {
    const char *name;
    Form form;
    void (*apply)(const Scope *scope, const Statement *statement, struct PartDraft *draft);
    const char *doc;
} ClusterWord;

/* The words in turn, then NULL. */
const ClusterWord *cluster_word_at(size_t index);
const ClusterWord *cluster_word_named(const char *name);

/* In a cluster only the spine and GPUs keep an order, at any distance. */
bool part_may_stand_in(Role role, Role above);

/* `declaration` is a `cluster NAME { ... }`. */
Cluster *evaluate_cluster(const Declaration *declaration);

#endif
