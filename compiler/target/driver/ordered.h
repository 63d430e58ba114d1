/*
 * The driver for systems that cannot keep a program's order. It submits each job once its dependencies are
 * met and its `limit` leaves room, so it must keep running while any job still waits.
 *
 * A system gives it a bash file that defines these. FOLDER holds one job's files, NUMBER is its place in the
 * shipment, and $RUN is a short lower-case word, starting with a digit, that no other submission has.
 *
 *     system_check                        fails, saying why, if submitting cannot work; not for --dry-run
 *     system_place                        prints which cluster, account or project the others would use
 *     system_show FOLDER NUMBER           prints what system_start would do
 *     system_claim FOLDER NUMBER          prints a word, the handle, by which the job can be found later
 *     system_start FOLDER HANDLE [ID...]  submits the job and prints its id; if it fails it leaves nothing
 *     system_find HANDLE                  prints the job's id, if it may have one; by default the handle
 *     system_look ID...                   calls `report` of shared.sh for each that it knows, and maybe
 * others system_cancel ID... system_streams ID                   prints a word for each part of the job's
 * output system_read STREAM                  prints that part
 *
 * A report's state is waiting, running, succeeded, failed, cancelled, skipped or unknown. Its attempt is 0 if
 * the job has not started, and `?` if it has but the system does not count.
 *
 * If it sets SYSTEM_WAITS_FOR to a number, system_start may get up to that many ids that must succeed first.
 * It sets SYSTEM_DELETES if a job that is cancelled is gone at once.
 */
#ifndef JSL_TARGET_DRIVER_ORDERED_H
#define JSL_TARGET_DRIVER_ORDERED_H

#include "compiler/target/driver/tracker.h"
#include "compiler/target/target.h"

/* The rows of a system's Handlings that the driver fills. */
#define ORDERED_DRIVER_HANDLINGS(plain_after)                                                                \
    [FEATURE_AFTER] = DONE(plain_after), [FEATURE_AFTER_ANY] = DONE("the driver"),                           \
    [FEATURE_AFTER_FAILED] = DONE("the driver"), [FEATURE_AFTER_STARTED] = DONE("the driver"),               \
    [FEATURE_NOT_BEFORE] = DONE("the driver"), [FEATURE_OUTSIDE_JOB] = DONE("the driver"),                   \
    [FEATURE_LIMIT] = DONE("the driver")

/* Reports the dependencies that the driver cannot read. */
void ordered_driver_check(const Emitter *emitter, const Job *job);

/* The job's `retry`, as far as the system can do it. More than `most` is a loss, which `what` names. */
int64_t retries_within(const Emitter *emitter, const Job *job, int64_t most, const char *what);

/* The bundle's name for a file in the FOLDER of the shipment's job `number`. */
const char *ordered_job_file(Arena *arena, uint32_t number, const char *name);

/* Adds the files of the shipment's job `number`. */
typedef void JobWriter(const Emitter *emitter, const Job *job, uint32_t number, Bundle *bundle);

/* Adds each job's files, the driver, the order that it keeps, and the system's functions. */
void ordered_driver_add(const Emitter *emitter, const Shipment *shipment, JobWriter *write_job,
                        const OrderedSystem *system, Bundle *bundle);

#endif
