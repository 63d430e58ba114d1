/* What the files of admission share. */
#ifndef JSL_RUNTIME_SCHEDULE_GATE_H
#define JSL_RUNTIME_SCHEDULE_GATE_H

#include "runtime/schedule/admission.h"
#include "runtime/schedule/demand.h"

/* A job on its way into one queue. */
typedef struct {
    jslm_job *job;                               /* decoded, and changed to suit the queue */
    jslm_constraint parts[3], all, larger_hosts; /* its own constraint is the last part */
    jslm_buffer larger_ranks;
    jslm_request *added; /* the lists of children that have got a core */
    jslm_queue queue;
    Admission admission;
    bool names_queue;
} Applicant;

/* What came of one request. The jobs of a sweep have few, and differ in name. */
typedef struct {
    jslm_buffer bytes;
    jslm_plan plan; /* in `bytes` */
    Applicant applicant;
    bool has_fitting; /* whether the next two are set, as by gate_list_fitting */
    uint32_t except;
    jslm_buffer fitting;
} Precedent;

enum { PRECEDENT_PLACES = 2048 };

struct Gate {
    const jslm_cluster *cluster;
    jslm_state *idle; /* with every host up; this and the next four are made when first needed */
    jslm_workspace *workspace, *packer;
    const char *memory_unit;
    uint32_t *host_cores;
    uint64_t thread_counts;     /* a bit for each `threads-per-core` that a host has; 0 until it is needed */
    bool charges_spare_threads; /* in room_for_slots */
    bool is_out_of_memory;
    jslm_buffer trial, admitted;

    Precedent *precedents[PRECEDENT_PLACES]; /* a hash table, emptied when it is half full */
    uint32_t precedent_count;
};

/* ---- admission.c ---- */

/* At most twice. */
void require_also(Applicant *applicant, jslm_constraint constraint);

/* ---- limits.c ---- */

/* Refuses the applicant, or cuts it down to the queue's limits. */
void apply_limits(Gate *gate, Applicant *applicant);
/* The first measure in which the job is beyond the queue's least or most; MEASURE_COUNT if there is none. */
Measure beyond(const Applicant *applicant, Extreme bound, Demand demand);
/* Whether its slots could spread over more nodes than the queue allows. */
bool needs_packing(const Applicant *applicant);
__attribute__((format(printf, 3, 4))) void refuse_applicant(Applicant *applicant, AdmissionVerdict verdict,
                                                            const char *format, ...);

/* ---- cut.c ---- */

void cut_to_limits(Gate *gate, Applicant *applicant);
/* As many as the queue's `max_core_memory` takes. Call it once, after cutting. False if none are needed. */
bool add_cores_for_memory(Gate *gate, Applicant *applicant);

/* ---- trial.c ---- */

bool fits_idle_cluster(Gate *gate, const jslm_job *job);
/* The fewest hosts that packing finds for the job, or any number up to `enough`; 0 if it does not fit. */
uint64_t fewest_hosts(Gate *gate, const jslm_job *job, uint64_t enough);
/* Call it after a trial, which finds the unit of memory. */
Packing packing_of(const Gate *gate, const jslm_job *job, uint64_t most_hosts);
/* How many of the job's `slot`, fit on so many `hosts` with at most `each` on one; it stops at `wanted`. */
uint64_t room_for_slots(Gate *gate, const jslm_job *job, jslm_request *slot, uint64_t each, uint64_t hosts,
                        uint64_t wanted);
/* Whether the slot has memory, and on some host does not fill whole cores of several threads. */
bool leaves_spare_threads(Gate *gate, const jslm_request *slot);
/* Writes the idset of the hosts that have more cores than that. False if there are none. */
bool list_larger_hosts(Gate *gate, uint64_t cores, jslm_buffer *ranks);

#endif
