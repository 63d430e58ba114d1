#include "compiler/import/program.h"

#include "compiler/import/program_parts.h"

static void print_jobs(Printer *printer, const Jobs *jobs);

static void print_job(Printer *printer, const Job *job)
{
    text_printf(&printer->text, "\n%s %s {\n", job->kind == JOB_BATCH ? "batch" : "job", job->id);
    printer->files = files_by_name(printer->arena, job);
    print_settings(printer, job);
    print_resources(printer, job);
    print_environment(printer, &job->environment);
    print_attachments(printer, job);
    print_job_task(printer, job);
    print_jobs(printer, &job->jobs);
    text_add(&printer->text, "}\n");
}

static void print_jobs(Printer *printer, const Jobs *jobs)
{
    EACH (job, *jobs)
        print_job(printer, *job);
}

static const Program *print_program(const Jobs *jobs, bool use_modules, Diagnostics *faults, Text *out)
{
    Printer printer = {.arena = faults->arena};
    print_declarations(&printer, jobs, use_modules);
    print_jobs(&printer, jobs);
    return write_finish(text_finish(&printer.text, printer.arena), faults, out);
}

static const Job *job_with_id(const Map *by_id, const Job *job)
{
    return map_get(by_id, job->id);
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
        const Job *same = job_with_id(printed, *job);
        if (same && same->span.start <= fault.start)
            blamed = *job;
    }
    return blamed;
}

static void report_faults(const Jobs *jobs, const Map *printed, const Diagnostics *faults,
                          Diagnostics *diagnostics)
{
    EACH (item, faults->list) {
        const Diagnostic *fault = *item;
        if (fault->severity != SEVERITY_ERROR)
            continue;
        Diagnostic *warning = report(diagnostics, W_IMPORT, job_to_blame(jobs, printed, fault->span)->span,
                                     "the program will not compile as it is: %s", fault->message);
        add_advice(warning, "`jsl check` shows what to change on its line %u",
                   source_position(span_source(fault->span), fault->span.start).line);
    }
}

static void compare_all(const Jobs *jobs, const Jobs *printed, Diagnostics *diagnostics)
{
    Map by_id = index_jobs(diagnostics->arena, printed);
    EACH (job, *jobs) {
        const Job *same = job_with_id(&by_id, *job);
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
    if (faults.errors && strstr(out->data + start, "use std.") == out->data + start) {
        text_truncate(out, start);
        faults = (Diagnostics){.arena = arena};
        printed = print_program(&jobs, false, &faults, out);
    }
    if (faults.errors) {
        Map by_id = index_jobs(arena, &printed->jobs);
        report_faults(&jobs, &by_id, &faults, diagnostics);
    } else {
        compare_all(&jobs, &printed->jobs, diagnostics);
    }
}
