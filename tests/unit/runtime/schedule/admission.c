/* Jobs are admitted and placed, and what they get is counted here, vertex by vertex. */
#include "runtime/schedule/admission.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

#include "runtime/schedule/schedule.h"
#include "tests/unit/runtime/match/property/generate.h"
#include "tests/unit/runtime/schedule/site.h"

typedef struct {
    Schedule schedule;
    Gate *gate;
    Admission admission; /* of the latest job */
} Site;

typedef struct {
    uint64_t nodes, cores, gpus, node_cores; /* the last is of the node where it has most */
    unsigned hosts;                          /* a bit for each */
} Taken;

static Site open_site(jslm_queue queue)
{
    jslm_cluster *cluster = site_with(queue);
    Site site = {{.cluster = cluster, .workspace = jslm_workspace_new(cluster)}, .gate = gate_new(cluster)};
    cr_assert_eq(schedule_start(&site.schedule), JSLM_OK);
    return site;
}

static void close_site(Site *site)
{
    gate_free(site->gate);
    schedule_free(&site->schedule);
    jslm_workspace_free(site->schedule.workspace);
    jslm_cluster_free((jslm_cluster *)site->schedule.cluster);
}

static Taken count_taken(const jslm_cluster *cluster, const jslm_allocation *allocation)
{
    Taken taken = {0};
    uint64_t cores[SITE_HOSTS] = {0};
    jslm_grant grant;
    jslm_vertex_info info;
    for (jslm_cursor cursor = {0}; jslm_allocation_next(allocation, &cursor, &grant);) {
        if (grant.slot || !jslm_cluster_vertex(cluster, grant.vertex, &info))
            continue;
        taken.hosts |= 1U << info.rank;
        taken.gpus += strcmp(info.type, "gpu") == 0;
        cores[info.rank] += strcmp(info.type, "core") == 0;
    }
    for (int rank = 0; rank < SITE_HOSTS; rank++) {
        taken.nodes += taken.hosts >> rank & 1;
        taken.cores += cores[rank];
        taken.node_cores = cores[rank] > taken.node_cores ? cores[rank] : taken.node_cores;
    }
    return taken;
}

/* Nothing is taken by a job that is refused, or finds no place. */
static Taken submit(Site *site, const char *text)
{
    jslm_buffer bytes = {0};
    jslm_plan plan = site_plan(text, NULL, &bytes);
    cr_assert_eq(gate_admit(site->gate, &plan, false, &site->admission), JSLM_OK);
    Taken taken = {0};
    if (site->admission.verdict == ADMITTED) {
        jslm_binding *binding = NULL;
        cr_assert_eq(jslm_bind(site->schedule.cluster, &site->admission.plan, &binding, NULL), JSLM_OK);
        JobRequest job = {.request = {.plan = site->admission.plan, .binding = binding},
                          .may_wait = true,
                          .packing = site->admission.packing};
        Booking *booking = NULL;
        cr_assert_eq(schedule_add_job(&site->schedule, &job, &booking), JSLM_OK);
        if (booking->allocation)
            taken = count_taken(site->schedule.cluster, booking->allocation);
        jslm_binding_free(binding);
    }
    jslm_buffer_free(&bytes);
    return taken;
}

static void expect_taken(jslm_queue queue, const char *job, uint64_t nodes, uint64_t cores)
{
    Site site = open_site(queue);
    Taken taken = submit(&site, job);
    cr_assert(taken.nodes == nodes && taken.cores == cores, "%s: %ju nodes, %ju cores; %s", job,
              (uintmax_t)taken.nodes, (uintmax_t)taken.cores, site.admission.reason);
    close_site(&site);
}

Test(admission, cuts_a_range_to_the_alternative_that_is_left)
{
    expect_taken((jslm_queue){.cores = {0, 8, true}, .gpus = {0, 2, true}},
                 "node 1..4 { or { slot { core 4 }; slot { core; gpu } } }", 2, 8);
    expect_taken((jslm_queue){.cores = {0, 14, true}, .gpus = {0, 6, true}},
                 "node 1.. { or { slot 3..6 { core 1.. }; slot { core; gpu 3.. } } }", 4, 12);
}

Test(admission, meets_a_least_with_counts_that_a_most_allows)
{
    expect_taken((jslm_queue){.cores.min = 8, .max_node_cores = 4}, "node 1..4 { slot { core 1..8 } }", 4,
                 16);
}

Test(admission, does_not_take_alternatives_for_a_range_of_slurm)
{
    jslm_queue queue = {.as_slurm = true, .nodes = {0, 4, true}};
    expect_taken(queue, "or { slot { node 2 { core } }; slot { node 6 { core } } }", 2, 2);
    expect_taken(queue, "node 2..6 { core }", 0, 0);
}

Test(admission, counts_the_room_for_slots_under_a_limit_for_one_node)
{
    Site site = open_site((jslm_queue){.max_node_cores = 6});
    submit(&site, "slot 33 { core }");
    cr_assert_not_null(strstr(site.admission.reason, "there is room for 32;"), "%s", site.admission.reason);
    submit(&site, "slot 32 { core }");
    cr_assert_eq(site.admission.verdict, ADMITTED);
    close_site(&site);
}

Test(admission, judges_alike_however_many_requests_came_between)
{
    Site site = open_site((jslm_queue){.cores = {0, 2, true}});
    for (int i = 0; i < 6000; i++) {
        char job[32], reason[32];
        int cores = 3 + (i % 2 ? i % 3 : i);
        snprintf(job, sizeof job, "%*score %d", i % 5, "", cores);
        snprintf(reason, sizeof reason, "%d cores asked", cores);
        submit(&site, job);
        cr_assert(strstr(site.admission.reason, reason) == site.admission.reason &&
                  site.admission.position.column == 1U + i % 5);
    }
    close_site(&site);
}

/* ---- At random ---- */

static jslm_bounds random_bounds(Dice *dice, int most, bool may_have_least)
{
    int min = may_have_least && dice_chance(dice, 30) ? dice_roll(dice, 1, most / 2) : 0;
    return (jslm_bounds){(uint64_t)min, (uint64_t)dice_roll(dice, min, most), dice_chance(dice, 60)};
}

/* Each N becomes a count or a range. */
static void fill_in(Dice *dice, const char *form, char *text)
{
    for (; *form; form++) {
        int low = dice_chance(dice, 50) ? 1 : dice_roll(dice, 1, 3), high = low + dice_roll(dice, 1, 6);
        int kind = dice_roll(dice, 0, 4);
        text += *form != 'N' ? sprintf(text, "%c", *form)
                : kind < 2   ? sprintf(text, "%d", low)
                : kind < 4   ? sprintf(text, "%d..%d", low, high)
                             : sprintf(text, "%d..", low);
    }
}

static bool is_within(jslm_bounds bounds, uint64_t count)
{
    return count >= bounds.min && (!bounds.has_max || count <= bounds.max);
}

Test(admission, no_job_that_is_placed_passes_a_limit)
{
    static const char *const forms[] = {
        "node N { slot { core N } }",
        "node N { slot N { core N; gpu N } }",
        "node N { slot { core N } }; gpu ! /node",
        "node N { or { slot N { core N }; slot { core; gpu N } } }",
        "or { slot N { node { core N } }; slot { node N { core N; gpu N } } }",
        "slot N { core N }",
        "slot N { core N; gpu }; slot N { core N }",
        "or { slot N { core N; gpu N }; slot N { core N } }",
    };
    int placed = 0;
    for (uint64_t seed = 0; seed < 600; seed++) {
        Dice dice = {seed};
        /* A placement of loose slots is not spread to meet `min-nodes` or the limits for one node. */
        bool has_loose_slots = dice_chance(&dice, 40);
        jslm_queue queue = {.hosts = "n[1-5]", .default_duration = 60};
        queue.nodes = random_bounds(&dice, 5, !has_loose_slots);
        queue.cores = random_bounds(&dice, 24, true);
        queue.gpus = random_bounds(&dice, 6, true);
        queue.max_node_cores = has_loose_slots ? 0 : (uint64_t)dice_roll(&dice, 0, 8);
        Site site = open_site(queue);
        for (int i = 0; i < 20; i++) {
            char job[128];
            fill_in(&dice, forms[dice_roll(&dice, 0, has_loose_slots ? 7 : 4)], job);
            Taken taken = submit(&site, job);
            placed += taken.nodes > 0;
            cr_assert(!taken.nodes ||
                          (is_within(queue.nodes, taken.nodes) && is_within(queue.cores, taken.cores) &&
                           is_within(queue.gpus, taken.gpus) && !(taken.hosts & 1) &&
                           (!queue.max_node_cores || taken.node_cores <= queue.max_node_cores)),
                      "seed %ju: %s got %ju nodes, %ju cores, %ju GPUs", (uintmax_t)seed, job,
                      (uintmax_t)taken.nodes, (uintmax_t)taken.cores, (uintmax_t)taken.gpus);
        }
        close_site(&site);
    }
    cr_assert_gt(placed, 3000);
}
