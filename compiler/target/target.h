/* What a job can be compiled to. A target first checks, which only reports, and then emits, which cannot
 * fail. */
#ifndef JSL_TARGET_H
#define JSL_TARGET_H

#include "compiler/lower/emitter.h"
#include "compiler/record/record.h"
#include "compiler/target/bundle.h"
#include "compiler/target/feature.h"

/* The part of a program that goes to a target. */
typedef struct {
    Jobs jobs;
    Jobs reservations; /* only a system that runs jobs sees them */
} Shipment;

typedef struct JobspecForm JobspecForm;

typedef struct {
    const char *name, *summary;
    const char *strict_name; /* what messages call it under --strict; NULL if it has no such form */
    bool binary;
    void (*check)(const Emitter *emitter, const Job *job);
    void (*emit)(const Emitter *emitter, const Job *job, Text *out);
    const JobspecForm *form; /* a jobspec target has this instead of those two */
    /* A view has this instead of those two: it can say anything, and makes one text of all the jobs. */
    void (*show)(Arena *scratch, const Jobs *jobs, Text *out);
    /* A system that runs jobs has these instead of `emit`; its `check` is for what they leave open. */
    const Handling *handlings; /* by Feature */
    /* For the jobs that a batch holds, if those may differ from the batch's own. */
    const Handling *(*handlings_inside)(const Emitter *emitter, const Handling *outside, const Job *batch);
    Remedy *remedy;         /* or NULL */
    bool starts_containers; /* the launcher does, and not the system */
    const char *standing;   /* for the manual: how it is tested */
    void (*bundle)(const Emitter *emitter, const Shipment *shipment, Bundle *bundle);
    const Tracker *tracker;
} Target;

/* The systems that run jobs, each defined in its own folder. */
extern const Target run_target, flux_target, flux_jsl_target, slurm_target, kubernetes_target,
    minicluster_target, aws_batch_target, google_batch_target;

/* Reports what the target cannot say. Passes over a damaged job. */
void target_check(const Target *target, const TargetOptions *options, const Job *job,
                  Diagnostics *diagnostics);
void target_check_all(const Target *target, const TargetOptions *options, const Shipment *shipment,
                      Diagnostics *diagnostics);
/* Fills the bundle with a shipment that passed the check. */
void target_bundle(const Target *target, const TargetOptions *options, const Shipment *shipment,
                   Bundle *bundle);
/* Appends a job for which target_check, with the same options, reported no error. */
void target_emit(const Target *target, const TargetOptions *options, const Job *job, Text *out);
/* Appends the jobs, which are siblings, as a target that has `show` sees them. */
void target_show(const Target *target, const Jobs *jobs, Text *out);

#endif
