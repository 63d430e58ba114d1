/* What the files of admission share. */
#ifndef JSL_RUNTIME_SCHEDULE_GATE_H
#define JSL_RUNTIME_SCHEDULE_GATE_H

#include "runtime/schedule/admission.h"

/* A job on its way into one queue. */
typedef struct {
    jslm_job *job; /* decoded, and changed to suit the queue */
    jslm_constraint parts[2], both;
    jslm_queue queue;
    Admission admission;
    bool names_queue;
} Applicant;

struct Gate {
    const jslm_cluster *cluster;
    jslm_state *idle; /* with every host up; this and the next two are made when first needed */
    jslm_workspace *workspace;
    const char *memory_unit;
    bool is_out_of_memory;
    jslm_buffer trial, admitted;

    /* The next job of a sweep will differ only in name. */
    jslm_buffer last_bytes;
    jslm_plan last_plan;
    Applicant last;
};

/* limits.c */

/* Refuses the applicant, or cuts it down to the queue's limits. */
void apply_limits(Gate *gate, Applicant *applicant);
/* The fewest hosts that the job could have on the idle cluster, as far as packing finds; 0 if it does not
 * fit. */
uint64_t fewest_hosts(Gate *gate, const jslm_job *job);
__attribute__((format(printf, 3, 4))) void refuse_applicant(Applicant *applicant, AdmissionVerdict verdict,
                                                            const char *format, ...);

#endif
