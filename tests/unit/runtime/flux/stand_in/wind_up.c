/* The end of every test: no job is left unanswered, and nothing is left held. */
#include <string.h>

#include "tests/unit/runtime/flux/stand_in/stand_in.h"

static void run(StandIn *flux, const char *script)
{
    play(flux, script, strlen(script), true);
}

static json_t *fetch_plan(StandIn *flux)
{
    run(flux, "ask guest sched.jsl-plan {}\nexpect answer ok *");
    return *flux->fault ? NULL : json_loads(json_string_value(flux->answer) + strlen("ok "), 0, NULL);
}

static void cancel_reservations(StandIn *flux)
{
    json_t *plan = fetch_plan(flux), *reservation;
    size_t i;
    json_array_foreach(json_object_get(plan, "reservations"), i, reservation)
        post(flux, "sched.jsl-unreserve",
             dumped(json_pack("{s:O}", "name", json_object_get(reservation, "name"))), OWNER, NULL);
    settle(flux);
    json_decref(plan);
}

static bool end_running_jobs(StandIn *flux)
{
    bool has_any = false;
    for (size_t i = flux->first_active; i < flux->job_count; i++) {
        if (flux->jobs[i]->state == RUNNING) {
            has_any = true;
            end_job(flux, flux->jobs[i]);
        }
    }
    settle(flux);
    return has_any && !*flux->fault;
}

void wind_up(StandIn *flux)
{
    json_object_clear(flux->forgeries);
    run(flux, "resume\nlinger\nundrain 0-31\nload\nwait 2");
    if (*flux->fault || (flux->is_misled && !flux->is_ready))
        return;
    cancel_reservations(flux);
    while (end_running_jobs(flux))
        continue;
    if (flux->is_misled)
        return;
    for (size_t i = flux->first_active; i < flux->job_count; i++)
        if (flux->jobs[i]->state == ASKED)
            note_fault(flux, "%s still waits on an idle instance", flux->jobs[i]->name);
    json_t *plan = fetch_plan(flux);
    if (json_array_size(json_object_get(plan, "jobs")))
        note_fault(flux, "a job is left held: %s", json_string_value(flux->answer));
    json_decref(plan);
    char last[96];
    snprintf(last, sizeof last, "submit whole-instance nodes=%d\nexpect whole-instance running *",
             flux->hosts);
    run(flux, last);
}
