/*
 * Brings the stored reservations back. On a cluster that has changed, one is placed anew: on its old hosts if
 * it can be, and else anywhere, once the running jobs are known. One that cannot be is listed, and its key
 * kept.
 */
#include "runtime/flux/parts.h"

void drop_unplaced(Unplaced **link)
{
    Unplaced *unplaced = *link;
    *link = unplaced->next;
    json_decref(unplaced->record);
    free(unplaced->key);
    free(unplaced->name);
    free(unplaced);
}

static void report(Unplaced *unplaced, const char *before, const char *cause)
{
    (void)snprintf(unplaced->trouble, sizeof unplaced->trouble, "%s%s", before, cause);
    log_line(unplaced->scheduler, LOG_ERR, "the reservation %s is not in force: %s", unplaced->name,
             unplaced->trouble);
    json_decref(unplaced->record);
    unplaced->record = NULL;
}

/* Finds an allocation for what is left of the window, by making the reservation and ending it again. */
static jslm_status find_place(Scheduler *scheduler, StoredReservation *stored, bool on_old_hosts, int64_t now,
                              jslm_error *error)
{
    LiveReservationRequest trial = {.reservation = stored->reservation};
    LiveReservation *rest = &trial.reservation;
    jslm_job *job = jslm_plan_decode(&rest->plan);
    if (!job)
        return out_of_memory(error);
    rest->allocation = NULL;
    rest->start = rest->start > now ? rest->start : now;
    job->duration = rest->end == JSLM_FOREVER ? 0 : (double)(rest->end - rest->start) / 1000;
    jslm_buffer bytes = {0};
    /* Names may repeat, and ranks may have gone to other hosts. */
    jslm_constraint both[] = {{JSLM_HOSTLIST, .values = &stored->hosts, .value_count = 1},
                              {JSLM_RANKS, .values = &stored->ranks, .value_count = 1}};
    jslm_constraint hosts = {JSLM_AND, .operands = both, .operand_count = 2};
    const LiveReservation *made = NULL;
    jslm_status status = jslm_plan_make(job, &bytes, &rest->plan, error);
    if (status == JSLM_OK && on_old_hosts)
        status = jslm_plan_constrain(&rest->plan, &hosts, &bytes, &rest->plan, error);
    if (status == JSLM_OK)
        status = dispatcher_reserve(scheduler->dispatcher, &trial, now, &made, error);
    if (status == JSLM_OK) {
        jslm_allocation_free((jslm_allocation *)stored->reservation.allocation);
        if (!(stored->reservation.allocation = jslm_allocation_copy(made->allocation)))
            status = out_of_memory(error);
        dispatcher_unreserve(scheduler->dispatcher, rest->name, now);
    }
    jslm_buffer_free(&bytes);
    jslm_job_free(job);
    return status;
}

static jslm_status place(Scheduler *scheduler, StoredReservation *stored, bool on_old_hosts,
                         jslm_error *error)
{
    int64_t now = time_now(scheduler);
    if (stored->reservation.end <= now) {
        reservation_closed(scheduler, &stored->reservation);
        return JSLM_OK;
    }
    const LiveReservation *made = NULL;
    bool is_new = !stored->reservation.allocation || !on_old_hosts;
    jslm_status status = is_new ? find_place(scheduler, stored, on_old_hosts, now, error) : JSLM_OK;
    if (status == JSLM_OK)
        status = dispatcher_reserve(scheduler->dispatcher,
                                    &(LiveReservationRequest){.reservation = stored->reservation}, now, &made,
                                    error);
    if (status == JSLM_OK && is_new)
        reservation_moved(scheduler, made);
    return status;
}

static bool has_its_key(const Unplaced *unplaced, const char *name)
{
    char *key = reservation_key(name);
    bool is_same = key && strcmp(key, unplaced->key) == 0;
    free(key);
    return is_same;
}

typedef enum { AS_IT_WAS, ON_ITS_HOSTS, ANYWHERE } Attempt;

/* Whether it is done with. */
static bool restore(Unplaced *unplaced, Attempt attempt)
{
    StoredReservation stored;
    jslm_error error;
    bool is_done = false;
    if (stored_read(unplaced->scheduler, unplaced->record, &stored, &error) != JSLM_OK)
        report(unplaced, "", error.message);
    else if (!has_its_key(unplaced, stored.reservation.name))
        report(unplaced, "its record is damaged: it is that of ", stored.reservation.name);
    else if (attempt != AS_IT_WAS || stored.reservation.allocation)
        is_done = place(unplaced->scheduler, &stored, attempt != ANYWHERE, &error) == JSLM_OK;
    if (!is_done && unplaced->record && attempt == ANYWHERE)
        report(unplaced, "it no longer fits: ", error.message);
    stored_free(&stored);
    return is_done;
}

static void restore_all(Scheduler *scheduler, Attempt attempt)
{
    for (Unplaced **link = &scheduler->unplaced; *link;) {
        if ((*link)->record && restore(*link, attempt))
            drop_unplaced(link);
        else
            link = &(*link)->next;
    }
}

void place_displaced_reservations(Scheduler *scheduler)
{
    restore_all(scheduler, ANYWHERE);
}

static void go_on_after_reply(Scheduler *scheduler)
{
    if (!was_last_reply(scheduler))
        return;
    restore_all(scheduler, AS_IT_WAS);
    restore_all(scheduler, ON_ITS_HOSTS);
    adopt_running_jobs(scheduler);
}

static void on_record(void *context, int errnum, const char *text)
{
    Unplaced *unplaced = context;
    json_error_t fault;
    if (errnum && !unplaced->scheduler->is_stopped)
        report(unplaced, "its record cannot be read: ", text);
    else if (!errnum && !(unplaced->record = json_loads(text, JSON_DECODE_ANY, &fault)))
        report(unplaced, "its record is damaged: ", fault.text);
    go_on_after_reply(unplaced->scheduler);
}

static bool fetch_record(Scheduler *scheduler, const char *last_part_of_key)
{
    Unplaced *unplaced = new_array(1, sizeof *unplaced);
    if (!unplaced)
        return false;
    unplaced->scheduler = scheduler;
    unplaced->next = scheduler->unplaced;
    scheduler->unplaced = unplaced;
    if (asprintf(&unplaced->key, RESERVATIONS_FOLDER ".%s", last_part_of_key) < 0)
        unplaced->key = NULL;
    return unplaced->key && (unplaced->name = reservation_name_of(last_part_of_key)) &&
           scheduler->broker.lookup(scheduler->broker.self, unplaced->key, false, on_record, unplaced);
}

static void on_folder(void *context, int errnum, const char *text)
{
    Scheduler *scheduler = context;
    json_t *folder = errnum ? NULL : json_loads(text, 0, NULL), *entries = json_object_get(folder, "data");
    if (!entries && errnum != ENOENT && !scheduler->is_stopped)
        log_line(scheduler, LOG_ERR,
                 "no stored reservation is in force: cannot list " RESERVATIONS_FOLDER ": %s",
                 errnum ? text : "it is damaged");
    for (void *at = json_object_iter(entries); at && !scheduler->is_stopped;
         at = json_object_iter_next(entries, at))
        await_reply(scheduler, fetch_record(scheduler, json_object_iter_key(at)));
    json_decref(folder);
    go_on_after_reply(scheduler);
}

void restore_reservations(Scheduler *scheduler)
{
    await_reply(scheduler, scheduler->broker.lookup(scheduler->broker.self, RESERVATIONS_FOLDER, true,
                                                    on_folder, scheduler));
}
