/* The job manager's side of RFC 27. While no scheduler is ready it sends nothing, not even what is freed. */
#include <errno.h>
#include <string.h>

#include "tests/unit/runtime/flux/stand_in/stand_in.h"

enum { ID_SHIFT = 24 };
enum { GRANTED, ANNOTATED, REFUSED, CANCELLED };

static void tell(StandIn *flux, const char *topic, ManagedJob *job, json_t *payload)
{
    post(flux, topic, dumped(payload), OWNER, job);
}

ManagedJob *manage_job(StandIn *flux, const char *name, json_t *jobspec, Wish wish, uint32_t priority,
                       uint32_t userid)
{
    ManagedJob *job = reallocarray(NULL, 1, sizeof *job);
    flux->jobs = reallocarray(flux->jobs, flux->job_count + 1, sizeof job);
    flux->jobs[flux->job_count++] = job;
    *job = (ManagedJob){.id = (uint64_t)flux->job_count << ID_SHIFT, priority, userid, jobspec, wish};
    snprintf(job->name, sizeof job->name, "%s", name);
    return job;
}

ManagedJob *job_named(const StandIn *flux, const char *name)
{
    for (size_t i = flux->job_count; i-- > 0;)
        if (strcmp(flux->jobs[i]->name, name) == 0)
            return flux->jobs[i];
    return NULL;
}

ManagedJob *job_with_id(const StandIn *flux, json_int_t id)
{
    uint64_t index = ((uint64_t)id >> ID_SHIFT) - 1;
    return index < flux->job_count && flux->jobs[index]->id == (uint64_t)id ? flux->jobs[index] : NULL;
}

static void set_note(ManagedJob *job, json_t *note)
{
    json_decref(job->note);
    job->note = json_incref(note);
}

/* ---- Waiting ---- */

void ask_for_jobs(StandIn *flux)
{
    while (flux->first_active < flux->job_count && flux->jobs[flux->first_active]->state >= DENIED)
        flux->first_active++;
    for (size_t i = flux->first_active; flux->is_online && i < flux->job_count; i++) {
        ManagedJob *job = flux->jobs[i];
        if (job->state != UNSENT || !job->priority)
            continue;
        job->state = ASKED;
        job->was_recalled = false;
        tell(flux, "sched.alloc", job,
             json_pack("{s:I s:I s:I s:f s:O}", "id", (json_int_t)job->id, "priority",
                       (json_int_t)job->priority, "userid", (json_int_t)job->userid, "t_submit", 1.8e9,
                       "jobspec", job->jobspec));
    }
}

static void requeue(ManagedJob *job)
{
    job->state = job->is_cancelled ? ENDED : UNSENT;
    set_note(job, NULL);
}

void take_back_jobs(StandIn *flux)
{
    flux->is_online = false;
    for (size_t i = flux->first_active; i < flux->job_count; i++)
        if (flux->jobs[i]->state == ASKED)
            requeue(flux->jobs[i]);
}

static void recall(StandIn *flux, ManagedJob *job)
{
    job->was_recalled = true;
    tell(flux, "sched.cancel", job, json_pack("{s:I}", "id", (json_int_t)job->id));
}

void set_priority(StandIn *flux, ManagedJob *job, uint32_t priority)
{
    job->priority = priority;
    if (job->state == ASKED && priority)
        tell(flux, "sched.prioritize", job,
             json_pack("{s:[[I I]]}", "jobs", (json_int_t)job->id, (json_int_t)priority));
    if (job->state == ASKED)
        recall(flux, job);
    ask_for_jobs(flux);
}

/* ---- Running ---- */

void finish_housekeeping(StandIn *flux, ManagedJob *job)
{
    Mask done = job->state == CLEANING ? job->held & ~flux->lingering : 0;
    if (!done)
        return;
    job->held &= ~done;
    job->state = job->held ? CLEANING : ENDED;
    if (flux->is_online)
        tell(flux, "sched.free", job,
             json_pack("{s:I s:o s:b}", "id", (json_int_t)job->id, "R",
                       flux->has_housekeeping ? r_of(done, job->cores, 0, 0) : json_incref(job->r), "final",
                       !job->held));
}

void end_job(StandIn *flux, ManagedJob *job)
{
    job->is_cancelled = true;
    if (job->state == UNSENT)
        job->state = ENDED;
    else if (job->state == ASKED)
        recall(flux, job);
    else if (job->state == RUNNING)
        job->state = CLEANING;
    finish_housekeeping(flux, job);
}

void ask_for_time(StandIn *flux, ManagedJob *job, int64_t duration)
{
    int64_t start = time_in(json_object_get(job->r, "execution"), "starttime");
    if (job->state == RUNNING)
        tell(flux, "sched.expiration", job,
             json_pack("{s:I s:f}", "id", (json_int_t)job->id, "expiration",
                       duration ? (double)(start + duration) / 1000 : 0));
}

/* The R in the KVS keeps the old time. */
void on_expiration_response(StandIn *flux, const Letter *letter, int errnum)
{
    ManagedJob *job = letter->job;
    if ((errnum && errnum != ENOSYS) || job->state != RUNNING)
        return;
    json_t *asked = json_loads(json_string_value(letter->payload), 0, NULL);
    int64_t end = time_in(asked, "expiration");
    job->is_unvetted |= errnum == ENOSYS;
    if (job->end && (!end || end > job->end))
        check_window(flux, job, job->ranks, end);
    job->end = end;
    json_object_set(json_object_get(job->r, "execution"), "expiration", json_object_get(asked, "expiration"));
    json_decref(asked);
}

void start_foreign_job(StandIn *flux, ManagedJob *job, Mask ranks, int64_t duration)
{
    json_t *r = r_of(ranks, NULL, flux->now, duration ? flux->now + duration : 0), *key = key_of(job, "R");
    json_object_set_new(json_object_get(r, "execution"), "nslots", json_integer(__builtin_popcount(ranks)));
    job->is_unvetted = true;
    enter_grant(flux, job, r);
    json_object_set_new(flux->kvs, json_string_value(key), dumped(r));
    json_decref(key);
}

/* ---- The scheduler's answers ---- */

static void take_grant(StandIn *flux, ManagedJob *job, json_t *r)
{
    json_t *key = key_of(job, "R");
    const char *text = json_string_value(json_object_get(flux->kvs, json_string_value(key)));
    json_t *stored = json_loads(text ? text : "", 0, NULL);
    if (!r)
        note_fault(flux, "the grant to %s has no R", job->name);
    else if (!json_equal(r, stored))
        note_fault(flux, "the grant to %s came before the commit of its R", job->name);
    else
        enter_grant(flux, job, r);
    if (job->state == RUNNING && job->is_cancelled)
        end_job(flux, job);
    flux->grants++;
    json_decref(stored);
    json_decref(key);
}

void on_alloc_response(StandIn *flux, Letter *letter, int errnum, const json_t *response)
{
    ManagedJob *job = letter->job;
    json_int_t id;
    int type;
    json_t *r = NULL, *note = NULL, *annotations = NULL;
    if (errnum) {
        note_fault(flux, "an error in response to sched.alloc, which stops all scheduling");
        return;
    }
    if (json_unpack((json_t *)response, "{s:I s:i s?o s?o s?o}", "id", &id, "type", &type, "R", &r, "note",
                    &note, "annotations", &annotations) != 0 ||
        type < GRANTED || type > CANCELLED || (type == ANNOTATED && !json_is_object(annotations)) ||
        (type == REFUSED && !json_string_length(note))) {
        note_fault(flux, "a malformed response to sched.alloc");
        return;
    }
    letter->is_answered = type != ANNOTATED;
    if (!job)
        return;
    json_t *reason = json_object_get(json_object_get(annotations, "sched"), "reason_pending");
    if (job != job_with_id(flux, id) || job->state != ASKED) {
        note_fault(flux, "a response for the job %lld, which did not ask", id);
    } else if (type == GRANTED) {
        if (job->note && !json_is_null(reason))
            note_fault(flux, "%s runs, and still shows why it waits", job->name);
        take_grant(flux, job, r);
    } else if (type == CANCELLED) {
        if (!job->was_recalled && !flux->is_misled)
            note_fault(flux, "%s was cancelled unasked", job->name);
        requeue(job);
        ask_for_jobs(flux);
    } else {
        set_note(job, type == REFUSED ? note : json_is_null(reason) ? NULL : reason);
        job->state = type == REFUSED ? DENIED : ASKED;
    }
}
