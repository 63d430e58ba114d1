/* `queue "NAME" [on "HOSTS"] [{ ... }]` in a `cluster` block. */
#ifndef JSL_EVAL_CLUSTERS_QUEUE_H
#define JSL_EVAL_CLUSTERS_QUEUE_H

#include "compiler/eval/form.h"
#include "runtime/formats/model/queue_keys.h"

/* How the key is written in a queue's block. */
Form queue_key_form(const QueueKey *key);

/* `hosts` is what follows `on`, if anything does. */
void evaluate_queue(const Scope *scope, const Statement *statement, TextSetting hosts, Cluster *cluster);

#endif
