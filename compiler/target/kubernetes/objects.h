/* What a Job and a MiniCluster have in common: names, the ConfigMap, options, limits and the driver. */
#ifndef JSL_TARGET_KUBERNETES_OBJECTS_H
#define JSL_TARGET_KUBERNETES_OBJECTS_H

#include "compiler/target/container/job.h"
#include "compiler/target/driver/ordered.h"

/* Where a pod finds its ConfigMap: the script `launch`, and the job's own files under `files`. */
#define KUBERNETES_MOUNT "/jsl"

#define KUBERNETES_HANDLINGS                                                                                 \
    ORDERED_DRIVER_HANDLINGS("the driver"),                                                                  \
        [FEATURE_VARIABLES] = DONE(NULL), [FEATURE_SEVERAL_TASKS] = DONE("in pods of one size"),             \
        [FEATURE_FILES] = DONE("a ConfigMap"), [FEATURE_QUEUE] = DONE("Kueue's label"),                      \
        [FEATURE_SETUP] = DONE("in the container, with its bash"),                                           \
        [FEATURE_CONTAINER_COMMAND] = DONE("not needed"), [FEATURE_CONTAINER] = DONE("required"),            \
        [FEATURE_DISTRIBUTION] = DONE("block, cyclic"), [FEATURE_MEMORY] = DONE(NULL),                       \
        [FEATURE_GPUS] = DONE("NVIDIA's"), [FEATURE_PER_NODE] = DONE("per pod"),                             \
        [FEATURE_HELD_JOBS] = REFUSED("they do not run"), [FEATURE_WHERE] = REFUSED("the test is left out"), \
        [FEATURE_RANGES] = REFUSED("the least is asked for"),                                                \
        [FEATURE_ALTERNATIVES] = REFUSED("only the first is asked for"),                                     \
        [FEATURE_VIA] = REFUSED("the link is left out")

#define KUBERNETES_SYSTEM(its_kind)                                                                          \
    {                                                                                                        \
        .script = kubernetes_system, .kind = (its_kind), .tool = "kubectl", .looks = 10000, .cancels = 20    \
    }

/* One job on its way to a cluster. */
typedef struct {
    const Emitter *emitter;
    ContainerJob shape;
    const char *script; /* `launch` */
    const char *name;   /* of each of its objects; set by kubernetes_add_job */
} Workload;

/* Appends the objects that follow the ConfigMap. The job's options are merged into the last. */
typedef void ObjectMaker(const Workload *workload, json_t *objects);

void kubernetes_check(const Workload *workload);
void kubernetes_add_job(Workload workload, uint32_t number, ObjectMaker *make, Bundle *bundle);

/* Each returns a new reference. */
json_t *kubernetes_object(const Workload *workload, const char *api_version, const char *kind);
json_t *kubernetes_labels(const Workload *workload);
json_t *kubernetes_queued_labels(const Workload *workload);
json_t *kubernetes_resources(Amounts size);

/* The ConfigMap's key for one of a job's files, whose own name may be no valid key. */
const char *kubernetes_file_key(const Workload *workload, const EmbeddedFile *file);

/* The ContainerScript's prologue: sets JSL_HOSTS, and waits for those names. */
extern const char kubernetes_pod[], kubernetes_system[];

#endif
