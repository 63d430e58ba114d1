/* What the targets for AWS Batch and Google Batch share. */
#ifndef JSL_TARGET_CLOUD_H
#define JSL_TARGET_CLOUD_H

#include "compiler/base/json.h"
#include "compiler/target/container/job.h"
#include "compiler/target/driver/ordered.h"

/* The rows of Handlings that the container's script fills. Those that a target leaves out are refused. */
#define CLOUD_HANDLINGS                                                                                      \
    [FEATURE_VARIABLES] = DONE("yes; several nodes need `python3`"), [FEATURE_SEVERAL_TASKS] = DONE(NULL),   \
    [FEATURE_FILES] = DONE("in the job's document"), [FEATURE_BATCH] = DONE("on one node"),                  \
    [FEATURE_SIGNAL] = DONE("not INT or QUIT"), [FEATURE_STREAMS] = DONE("in the container"),                \
    [FEATURE_SETUP] = DONE("in the container, with its bash"),                                               \
    [FEATURE_CONTAINER_COMMAND] = DONE("not needed"), [FEATURE_CONTAINER] = DONE("required"),                \
    [FEATURE_DISTRIBUTION] = DONE("block, cyclic"), [FEATURE_MEMORY] = DONE(NULL),                           \
    [FEATURE_PER_NODE] = DONE(NULL), [FEATURE_PMI] = DONE("only none"),                                      \
    [FEATURE_HELD_JOBS] = REFUSED("the batch runs nothing"),                                                 \
    [FEATURE_RANGES] = REFUSED("the least is asked for"),                                                    \
    [FEATURE_ALTERNATIVES] = REFUSED("the first is asked for")

/* How a cloud tells a container where it is, as words of sh. */
typedef struct {
    const char *job_id, *node_rank, *main_host, *attempt;
} CloudVariables;

/* `/bin/sh -c COMMAND` starts a container's work, given `script` as $1 and `meeting`, if any, as $2. */
typedef struct {
    const char *command; /* holds none of the user's text */
    const char *script, *meeting;
} CloudStart;

/* Also reports more nodes than a cloud joins. */
CloudStart cloud_start(const Emitter *emitter, const ContainerJob *shape, CloudVariables variables);

/* The cloud's own time limit, behind that of the script; 0 for none. */
int64_t cloud_timeout(const Job *job);

int64_t cloud_mebibytes(int64_t bytes);

typedef struct {
    size_t longest;
    bool lower_case;    /* it has no capital or `_`, and starts with a letter */
    const char *phrase; /* the rule, for a message */
} NameRule;

/* The job's name as the rule allows it. To change a `name` that was written is a loss. */
const char *cloud_name(const Emitter *emitter, const Job *job, NameRule rule);

/* Objects merge, lists grow, and the rest is replaced. */
void cloud_merge(json_t *object, json_t *additions);

/* An object of a target's documents that an `option` can add to. */
typedef struct {
    const char *name;
    json_t *object;
} OptionPlace;

/* Each option is a JSON object whose keys name places, into which their values are merged. */
void cloud_apply_options(const Emitter *emitter, const Job *job, const OptionPlace *places, size_t count);

/* Reports that the job's text comes to `size` bytes, where `what` holds only `most`. */
void cloud_report_size(const Emitter *emitter, const Job *job, const char *what, size_t size, size_t most);

#endif
