#include "compiler/import/print/program.h"

#include "compiler/import/print/parts.h"

static void print_job_environment(Printer *printer, const Job *job)
{
    print_environment(printer, &job->environment);
}

JobSection *const job_sections[] = {print_settings,    print_resources, print_job_environment,
                                    print_attachments, print_job_task,  NULL};

static void print_jobs(Printer *printer, const Jobs *jobs)
{
    EACH (item, *jobs) {
        const Job *job = *item;
        if (job->sweep) {
            if (job == job->sweep->jobs.items[0])
                print_sweep(printer, job->sweep);
            continue;
        }
        text_printf(&printer->text, "\n%s %s {\n", job->kind == JOB_BATCH ? "batch" : "job", job->id);
        printer->files = files_by_name(printer->arena, job);
        for (JobSection *const *section = job_sections; *section; section++)
            (*section)(printer, job);
        print_jobs(printer, &job->jobs);
        text_add(&printer->text, "}\n");
    }
}

static const Program *print_program(const Jobs *jobs, bool use_modules, Diagnostics *faults, Text *out)
{
    Printer printer = {.arena = faults->arena};
    print_declarations(&printer, jobs, use_modules);
    print_jobs(&printer, jobs);
    return write_finish(text_finish(&printer.text, printer.arena), faults, out);
}

static Map index_jobs(Arena *arena, const Jobs *jobs)
{
    Map by_id = {0};
    EACH (job, *jobs)
        map_put(arena, &by_id, (*job)->id, *job);
    return by_id;
}

/* The job of the file whose printed form holds the fault; the first, for one that lies in none. */
static const Job *job_to_blame(const Jobs *jobs, const Map *printed, Span fault)
{
    const Job *blamed = jobs->items[0];
    EACH (job, *jobs) {
        const Job *same = map_get(printed, (*job)->id);
        if (same && same->span.start <= fault.start)
            blamed = *job;
    }
    return blamed;
}

static void report_faults(const Jobs *jobs, const Jobs *printed, const Diagnostics *faults,
                          Diagnostics *diagnostics)
{
    Map by_id = index_jobs(diagnostics->arena, printed);
    EACH (item, faults->list) {
        const Diagnostic *fault = *item;
        if (fault->severity != SEVERITY_ERROR)
            continue;
        Diagnostic *warning = report(diagnostics, W_IMPORT, job_to_blame(jobs, &by_id, fault->span)->span,
                                     "the program will not compile as it is: %s", fault->message);
        add_advice(warning, "`jsl check` shows what to change on its line %u",
                   source_position(span_source(fault->span), fault->span.start).line);
    }
}

static void compare_all(const Jobs *jobs, const Jobs *printed, Diagnostics *diagnostics)
{
    Map by_id = index_jobs(diagnostics->arena, printed);
    EACH (job, *jobs) {
        const Job *same = map_get(&by_id, (*job)->id);
        compare_jobs(*job, same, diagnostics);
        compare_all(&(*job)->jobs, &same->jobs, diagnostics);
    }
}

void import_program(const Program *program, Diagnostics *diagnostics, Text *out)
{
    Arena *arena = diagnostics->arena;
    if (!program->jobs.count)
        return;
    Jobs jobs = tidy_jobs(arena, &program->jobs);
    size_t start = out->length;
    Diagnostics faults = {.arena = arena};
    const Program *printed = print_program(&jobs, true, &faults, out);
    /* A module says where its types may stand and what they measure, which the file need not agree with. */
    if (faults.errors && starts_with(out->data + start, "use std.")) {
        text_truncate(out, start);
        faults = (Diagnostics){.arena = arena};
        printed = print_program(&jobs, false, &faults, out);
    }
    if (faults.errors)
        report_faults(&jobs, &printed->jobs, &faults, diagnostics);
    else
        compare_all(&jobs, &printed->jobs, diagnostics);
}
