/*
 * Plays random stories (jobs come and go, hosts fail and return) to libjslmatch, under every policy, and to a
 * brute-force matcher. A failure prints its seed and the story, cut down to what it takes to fail. The
 * environment may set JSL_SEED, the first seed; JSL_STORIES, how many to play; and JSL_FAILURES, after how
 * many failures to stop.
 */
#include <criterion/criterion.h>

#include "tests/unit/runtime/match/property/generate.h"
#include "tests/unit/runtime/match/property/story.h"

enum { DEFAULT_STORIES = 2000 };

typedef struct {
    void (*generate_cluster)(Dice *dice, ModelCluster *cluster);
    void (*generate_job)(Dice *dice, const ModelCluster *cluster, ModelJob *job);
    Feature last_feature;
} Genre;

static void write_event(Dice *dice, const Genre *genre, const ModelCluster *cluster, Event *event)
{
    event->luck = dice_roll(dice, 0, 1 << 20);
    if (dice_chance(dice, 16)) {
        event->kind = END_JOB;
    } else if (dice_chance(dice, 7)) {
        VertexSet any = cluster->vertices[0].subtree & ~(VertexSet)cluster->forest;
        event->kind = TOGGLE_VERTEX;
        event->vertex = dice_pick(dice, dice_chance(dice, 70) ? cluster->of_kind[NODE] : any);
    } else {
        event->kind = START_JOB;
        event->policy = dice_roll(dice, 0, POLICY_COUNT - 1);
        genre->generate_job(dice, cluster, &event->job);
    }
}

static bool play_seed(const Genre *genre, long seed, Tally *tally)
{
    Dice dice = {(uint64_t)seed};
    Script script = {.event_count = MOST_EVENTS};
    genre->generate_cluster(&dice, &script.cluster);
    for (int i = 0; i < script.event_count; i++)
        write_event(&dice, genre, &script.cluster, &script.events[i]);
    const char *fault = story_play(&script, tally, NULL);
    if (!fault)
        return true;
    story_shrink(&script, fault);
    fprintf(stderr, "\nJSL_SEED=%ld JSL_STORIES=1 --filter property/%s: %s", seed,
            criterion_current_test->name, fault);
    story_play(&script, &(Tally){0}, stderr);
    return false;
}

static void play(const Genre *genre)
{
    long first = dice_setting("JSL_SEED", 1), stories = dice_setting("JSL_STORIES", DEFAULT_STORIES);
    Tally tally = {0};
    int failures = 0;
    for (long seed = first; seed < first + stories && failures < dice_setting("JSL_FAILURES", 3); seed++)
        failures += !play_seed(genre, seed, &tally);
    cr_assert_eq(failures, 0, "the matcher failed the stories printed above");
    if (stories >= DEFAULT_STORIES)
        tally_check_reach(&tally, genre->last_feature);
}

Test(property, containment)
{
    play(&(Genre){generate_cluster, generate_job, WITH_CONSTRAINT});
}

Test(property, subsystems)
{
    play(&(Genre){generate_linked_cluster, generate_linked_job, FEATURE_COUNT - 1});
}
