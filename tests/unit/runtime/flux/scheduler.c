/* The scheduler of a Flux instance, driven by the stand-in for Flux. */
#include <criterion/criterion.h>
#include <glob.h>
#include <string.h>

#include "tests/unit/runtime/faults/shortage.h"
#include "tests/unit/runtime/flux/stand_in/stand_in.h"

static StandIn flux;

static void run(const char *script)
{
    play(&flux, script, strlen(script), true);
}

static void finish(const char *name)
{
    wind_up(&flux);
    stand_in_close(&flux);
    if (*flux.fault)
        cr_assert_fail("%s: %s", name, flux.fault);
}

static void check(const char *script)
{
    stand_in_open(&flux, 4);
    run(script);
    finish("the script");
}

static char *read_file(const char *path)
{
    char *text = NULL;
    FILE *file = fopen(path, "r");
    cr_assert(file && getdelim(&text, &(size_t){0}, '\0', file) > 0, "cannot read %s", path);
    fclose(file);
    return text;
}

static void for_each_scenario(void (*test)(const char *path, const char *script))
{
    glob_t found;
    cr_assert_eq(glob("tests/unit/runtime/flux/scenarios/*.txt", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char *script = read_file(found.gl_pathv[i]);
        test(found.gl_pathv[i], script);
        free(script);
    }
    globfree(&found);
}

static void check_scenario(const char *path, const char *script)
{
    stand_in_open(&flux, 4);
    run(script);
    finish(path);
}

Test(flux_scheduler, each_scenario_goes_as_on_a_real_flux)
{
    for_each_scenario(check_scenario);
}

/* ---- Crossings and failures, which a real Flux cannot be made to show at will ---- */

Test(flux_scheduler, a_cancellation_that_crosses_a_grant_wins)
{
    check("load\nstall\nsubmit a nodes=4\ncancel a\nsubmit b nodes=4\nresume\n"
          "expect a ended\nexpect job.0000.0000.0100.0000.R nothing\nexpect b running 0-3");
}

Test(flux_scheduler, a_cancellation_does_not_overtake_an_envelope)
{
    check("load\nstall\nsubmit a memory=1\ncancel a\nresume\nexpect a ended");
}

Test(flux_scheduler, a_job_whose_r_cannot_be_written_is_denied)
{
    check("load\nforge kvs.commit 28 the disk is full\nsubmit a nodes=4\nexpect a denied *the disk is full\n"
          "forge kvs.commit unsent\nsubmit b nodes=4\nexpect b denied *");
}

Test(flux_scheduler, a_reservation_that_cannot_be_stored_is_not_made)
{
    check("load\nforge kvs.commit 28 the disk is full\nreserve r nodes=4 in=0 time=100\n"
          "expect answer error *the disk is full\nsubmit a nodes=4\nexpect a running 0-3");
}

Test(flux_scheduler, a_waiting_job_is_denied_once_its_host_is_lost)
{
    check("load\ndrain 3\nsubmit a nodes=4\nupdate {\"shrink\":\"3\",\"down\":\"3\"}\nexpect a denied *");
}

/* Each number of steps stops the start after another reply. */
static void interrupt_each_start(const char *interruption)
{
    for (int steps = 0; steps < 24; steps++) {
        char script[512];
        snprintf(script, sizeof script,
                 "load\nsubmit a nodes=1\nsubmit b nodes=2\nreserve r nodes=1 in=100 time=100\n"
                 "unload\nlinger 2\nstall\nload\nstep %d\n%s",
                 steps, interruption);
        check(script);
    }
}

Test(flux_scheduler, it_can_be_unloaded_at_any_step_of_its_start)
{
    interrupt_each_start("ask guest sched.jsl-info {}\nunload");
}

Test(flux_scheduler, what_is_freed_while_it_starts_is_not_left_held)
{
    interrupt_each_start("cancel a\ncancel b\nresume\nsubmit c nodes=3 time=10\nexpect c running 0-1,3");
}

/* ---- Out of memory ---- */

/* Once there is memory again, each job is still answered and nothing is left held. */
static jslm_status play_short_of_memory(const char *script)
{
    shortage_end();
    stand_in_open(&flux, 4);
    run("load");
    flux.may_fail_to_start = flux.ignores_windows = true;
    shortage_open();
    play(&flux, script, strlen(script), false);
    bool has_struck = shortage_end();
    finish("short of memory");
    return has_struck ? JSLM_NO_MEMORY : JSLM_OK;
}

static void tell_short_of_memory(const void *script, jslm_buffer *record)
{
    (void)record;
    ATTEMPT(play_short_of_memory(script), 0);
}

Test(flux_scheduler, any_allocation_may_fail)
{
    fail_each_allocation(tell_short_of_memory,
                         "linger 2\nsubmit a memory=6 time=100\nsubmit b nodes=2 time=100\n"
                         "reserve r nodes=1 in=200 time=100\nsubmit c nodes=1 time=50 reservation=r\n"
                         "unload\ndrain 3\nload\nsubmit d memory=6\ncancel b\nlimit a 150\nwait 1\n"
                         "ask guest sched.jsl-plan {}\nask guest sched.jsl-cluster {}",
                         "the scheduler");
}

/* ---- A soak ---- */

static unsigned seed;

static int below(int bound)
{
    return rand_r(&seed) % bound;
}

static void write_job(char *line, size_t size, int number)
{
    static const char *const kinds[] = {"nodes=", "cores=", "memory=", "least=1 most="};
    char reservation[32] = "";
    if (!below(6))
        snprintf(reservation, sizeof reservation, "reservation=r%d", below(3));
    int kind = below(4), count = 1 + below(kind ? 8 : 5), time = below(40) ? 5 + 20 * below(8) : 0;
    snprintf(line, size, "submit j%d %s%d time=%d urgency=%d %s", number, kinds[kind], count, time,
             below(5) ? 16 : 1 + below(31), reservation);
}

static void write_event(char *line, size_t size, int jobs)
{
    int job = jobs - 1 - below(jobs < 40 ? jobs : 40), rank = below(MOST_HOSTS), name = below(3);
    int dice = below(100), amount = below(300);
    if (dice < 30)
        snprintf(line, size, "wait %d", amount / 3);
    else if (dice < 50)
        snprintf(line, size, "cancel j%d", job);
    else if (dice < 56)
        snprintf(line, size, "urgency j%d %d", job, amount % 32);
    else if (dice < 64)
        snprintf(line, size, "limit j%d %d", job, amount);
    else if (dice < 76)
        snprintf(line, size, dice < 68 ? "drain %d" : "undrain %d-31", rank);
    else if (dice < 80)
        snprintf(line, size, "linger %d", rank);
    else if (dice < 86)
        snprintf(line, size, "reserve r%d nodes=%d %s=%d time=400", name, 1 + rank / 3,
                 dice % 2 ? "in" : "from", amount);
    else if (dice < 87)
        snprintf(line, size, "ask owner sched.jsl-unreserve {\"name\":\"r%d\"}", name);
    else if (dice < 89)
        snprintf(line, size, "unload\ncancel j%d\nstall\nload\nstep %d\nwait 20\nresume", job, amount / 4);
    else
        snprintf(line, size, dice < 91 ? "stall" : "resume");
}

Test(flux_scheduler, thousands_of_jobs_get_nothing_twice_and_leave_nothing_held)
{
    enum { JOBS = 4000, OLDEST = 50 };
    char line[128];
    seed = 1;
    stand_in_open(&flux, MOST_HOSTS);
    run("load");
    for (int jobs = 0; jobs < JOBS && !*flux.fault;) {
        if (!jobs || below(2))
            write_job(line, sizeof line, jobs++);
        else
            write_event(line, sizeof line, jobs);
        run(line);
        if (jobs > OLDEST) /* or those with no limit would fill the instance */
            end_job(&flux, flux.jobs[jobs - OLDEST]);
    }
    size_t grants = flux.grants, reserved = 0;
    for (size_t i = 0; i < flux.job_count; i++)
        reserved += flux.jobs[i]->r && *flux.jobs[i]->wish.reservation;
    bool checked_all = !flux.is_misled && !flux.ignores_windows;
    finish(line);
    cr_assert(checked_all);
    cr_assert_gt(grants, JOBS / 2);
    cr_assert_gt(reserved, JOBS / 100);
}
