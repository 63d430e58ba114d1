/* libjslformats, with each allocation failing in turn. */
#include <criterion/criterion.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>

#include "jslformats.h"
#include "tests/unit/runtime/faults/shortage.h"

static void plan_jobspec(const void *path, jslm_buffer *record)
{
    char text[4096];
    FILE *file = fopen(path, "r");
    cr_assert_not_null(file);
    size_t size = fread(text, 1, sizeof text, file);
    fclose(file);
    jslf_reader *reader = NULL;
    jslm_buffer bytes = {0};
    jslm_plan plan;
    ATTEMPT(MADE(reader = jslf_reader_new()), 0);
    ATTEMPT(jslf_plan_jobspec(reader, text, size, &bytes, &plan, NULL), bytes.length);
    record_number(record, plan.hash);
    jslm_buffer_free(&bytes);
    jslf_reader_free(reader);
}

Test(shortage, while_planning_a_jobspec)
{
    glob_t found;
    cr_assert_eq(glob("fuzz/seeds/jobspec_plan/one-*.json", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        fail_each_allocation(plan_jobspec, found.gl_pathv[i], found.gl_pathv[i]);
    globfree(&found);
}

static void read_allocation(const void *text, jslm_buffer *record)
{
    jslm_cluster *cluster = NULL;
    jslm_allocation *allocation = NULL;
    ATTEMPT(jslf_read_cluster(text, strlen(text), &cluster, NULL), (uintptr_t)cluster);
    ATTEMPT(jslf_read_allocation(cluster, text, strlen(text), NULL, &allocation, NULL, NULL),
            (uintptr_t)allocation);
    jslm_grant grant;
    for (jslm_cursor cursor = {0}; jslm_allocation_next(allocation, &cursor, &grant);)
        record_number(record, grant.vertex);
    jslm_allocation_free(allocation);
    jslm_cluster_free(cluster);
}

Test(shortage, while_reading_the_r_of_a_job)
{
    fail_each_allocation(
        read_allocation,
        "{\"version\":1,\"execution\":{\"R_lite\":[{\"rank\":\"0-1\",\"children\":{\"core\":\"0-3\"}}],"
        "\"nodelist\":[\"n[0-1]\"]}}",
        "an R");
}
