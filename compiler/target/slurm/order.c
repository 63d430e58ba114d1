/* What supervisor.sh needs to know of the jobs that a batch holds. */
#include "compiler/target/driver/rules.h"
#include "compiler/target/slurm/slurm.h"

extern const char slurm_supervisor[];

/* A wait is SCHEME:NUMBER, or SCHEME:sweep_NUMBER, where that function lists the sweep's jobs. */
static void add_waits(const Job *job, const Map *numbers, Text *out)
{
    EACH (dependency, job->dependencies)
        if (dependency->jobs.count)
            text_printf(out, " %s:%s%s", dependency_scheme(dependency),
                        dependency->jobs.count > 1 ? "sweep_" : "",
                        (char *)map_get(numbers, dependency->jobs.items[0]->id));
}

static void add_sweep(const Sweep *sweep, const Map *numbers, Text *out)
{
    text_printf(out, "sweep_%s() { others=(", (char *)map_get(numbers, sweep->jobs.items[0]->id));
    EACH (job, sweep->jobs)
        text_printf(out, " %s", (char *)map_get(numbers, (*job)->id));
    text_add(out, " ); }\n");
}

void slurm_add_held_order(const Emitter *emitter, const Job *batch, uint32_t first_number, Text *out)
{
    Map numbers = {0};
    EACH (job, batch->jobs)
        map_put(emitter->scratch, &numbers, (*job)->id, arena_printf(emitter->scratch, "%u", first_number++));
    EACH (held, batch->jobs) {
        const Job *job = *held;
        if (job->sweep && job == job->sweep->jobs.items[0])
            add_sweep(job->sweep, &numbers, out);
        text_printf(out, "order_%s() {\n    printf -v name %%s", (char *)map_get(&numbers, job->id));
        slurm_add_word(out, job_name(job));
        text_printf(out, "\n    begin=%lld service=%s waits=(", (long long)slurm_begin_time(job),
                    job->service.origin ? "1" : "");
        add_waits(job, &numbers, out);
        text_add(out, " )\n");
        if (job->retry.times)
            text_printf(out, "    retries=%lld\n", (long long)job->retry.times);
        if (job->sweep && job->limit.jobs)
            text_printf(out, "    sweep=%s limit=%lld\n",
                        (char *)map_get(&numbers, job->sweep->jobs.items[0]->id), (long long)job->limit.jobs);
        text_add(out, "}\n");
    }
}

void slurm_add_supervisor(Text *out)
{
    text_add_shell_rules(out);
    text_add(out, slurm_supervisor);
}
