/* Asks Slurm, through scontrol. */
#include <stdlib.h>

#include "compiler/site/parts.h"
#include "compiler/site/scontrol.h"

enum { NODES, PARTITIONS, CALL_COUNT };

/* The first partition of SBATCH_PARTITION, which may be a list; NULL if that is not set. */
static const char *chosen_partition(Arena *arena)
{
    const char *list = getenv("SBATCH_PARTITION");
    return list && *list ? arena_strndup(arena, list, strcspn(list, ",")) : NULL;
}

/* As for sbatch, SBATCH_PARTITION takes the place of the site's default. */
static bool add_partitions(Arena *arena, const char *printed, Text *out, ClusterError *error)
{
    const char *chosen = chosen_partition(arena);
    if (!chosen) {
        text_add(out, printed);
        return true;
    }
    bool exists = false;
    Strings records = records_of(arena, printed, "PartitionName=");
    EACH (record, records) {
        bool is_chosen = same_text(field_of(arena, *record, "PartitionName="), chosen);
        const char *value = field_at(*record, "Default=");
        exists |= is_chosen;
        if (value)
            text_printf(out, "%.*s%s%s\n", (int)(value - *record), *record, is_chosen ? "YES" : "NO",
                        value + strcspn(value, " "));
        else
            text_printf(out, "%s\n", *record);
    }
    return exists || cluster_fail(error, CLUSTER_UNREADABLE, NOWHERE,
                                  "SBATCH_PARTITION names `%s`, and Slurm has no such partition", chosen);
}

static jslm_cluster *read_cluster(Arena *arena, const Call *calls, ClusterError *error)
{
    const char *nodes = calls[NODES].output;
    if (!strstr(nodes, "NodeName=")) {
        cluster_fail(error, CLUSTER_UNREADABLE, NOWHERE, "`%s` printed no nodes%s%.80s", calls[NODES].name,
                     *nodes ? ": " : "", arena_strndup(arena, nodes, strcspn(nodes, "\n")));
        return NULL;
    }
    Text text = {0};
    text_add_bytes(&text, nodes, calls[NODES].output_size);
    text_add_char(&text, '\n');
    jslm_cluster *cluster = NULL;
    if (add_partitions(arena, calls[PARTITIONS].output, &text, error))
        cluster = understood(cluster_read_bytes(text.data, text.length, error), "scontrol", error);
    text_free(&text);
    return cluster;
}

jslm_cluster *ask_slurm(Arena *arena, ClusterError *error)
{
    static const char *const subjects[] = {[NODES] = "node", [PARTITIONS] = "partition"};
    /* These would bring in other clusters, or change the form of the answer. */
    static const char *const without[] = {"SCONTROL_", "SLURM_TIME_FORMAT=", NULL};
    Call calls[CALL_COUNT];
    for (size_t i = 0; i < CALL_COUNT; i++) {
        const char *words[] = {"scontrol", "--all", "--oneliner", "show", subjects[i], NULL};
        calls[i] = (Call){.words = arena_copy(arena, words, sizeof words),
                          .name = arena_printf(arena, "scontrol show %s", subjects[i]),
                          .without = without};
    }
    if (!calls_run(arena, calls, CALL_COUNT, error))
        return NULL;
    for (size_t i = 0; i < CALL_COUNT; i++)
        if (!call_succeeded(&calls[i], error))
            return NULL;
    return read_cluster(arena, calls, error);
}
