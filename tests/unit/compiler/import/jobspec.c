#include <criterion/criterion.h>
#include <string.h>

#include "compiler/import/jobspec/jobspec.h"
#include "compiler/target/catalog/catalog.h"

static const char jobspec[] =
    "{\"version\": 1, \"attributes\": {\"system\": {\"duration\": 0}, \"user\": {\"a\\\"]\": [\"}\\\\\"]}}, "
    "\"resources\": [{\"type\": \"slot\", "
    "\"count\": 2, \"label\": \"s\", \"with\": [{\"type\": \"gpu\", \"count\": "
    "1}]}], \"tasks\": [{\"command\": "
    "[\"x\"], \"slot\": \"s\", \"count\": {\"total\": 3}}]}";

static Program *import_prefix(Diagnostics *diagnostics, size_t length)
{
    const char *text = arena_strndup(diagnostics->arena, jobspec, length);
    return import_json_jobspecs(source_new(diagnostics->arena, "f", text, length), diagnostics);
}

Test(import_jobspec, places_survive_brackets_in_strings)
{
    Arena arena = {0};
    const Job *job = import_prefix(&(Diagnostics){.arena = &arena}, strlen(jobspec))->jobs.items[0];
    cr_expect_not(job->damaged);
    cr_expect_str_eq(span_text(&arena, job->tasks.items[0].slot->children.items[0]->span),
                     "{\"type\": \"gpu\", \"count\": 1}");
    cr_expect_str_eq(span_text(&arena, job->tasks.items[0].count.span), "\"count\": {\"total\": 3}");
    arena_free(&arena);
}

Test(import_jobspec, every_truncation_is_one_error_inside_the_text)
{
    for (size_t length = 1; length < strlen(jobspec); length++) {
        Arena arena = {0};
        Diagnostics diagnostics = {.arena = &arena};
        cr_expect_eq(import_prefix(&diagnostics, length)->jobs.count, 0);
        cr_assert_eq(diagnostics.list.count, 1);
        cr_expect_leq(diagnostics.list.items[0]->span.end, length);
        arena_free(&arena);
    }
}

Test(import_jobspec, targets_leave_the_job_as_it_was)
{
    Arena arena = {0};
    const Job *job = import_prefix(&(Diagnostics){.arena = &arena}, strlen(jobspec))->jobs.items[0];
    const TargetOptions options = {0};
    Text before = {0};
    Text after = {0};
    target_emit(target_named("rfc14"), &options, job, &before);
    for (size_t i = 0; target_at(i); i++) {
        /* A system has no document of its own for one job, but its check lowers the job all the same. */
        if (target_at(i)->handlings)
            target_check(target_at(i), &options, job, &(Diagnostics){.arena = &arena});
        else
            target_emit(target_at(i), &options, job, &after);
    }
    text_truncate(&after, 0);
    target_emit(target_named("rfc14"), &options, job, &after);
    cr_expect_str_eq(after.data, before.data);
    text_free(&before);
    text_free(&after);
    arena_free(&arena);
}
