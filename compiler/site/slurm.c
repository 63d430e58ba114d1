/* Asks Slurm, through scontrol. */
#include <stdlib.h>

#include "compiler/site/parts.h"
#include "compiler/site/scontrol.h"

/* The first three give the cluster, and the rest what is in use. */
enum { NODES, PARTITIONS, CONFIG, JOBS, RESERVATIONS, CALL_COUNT };

/* The first partition of SBATCH_PARTITION, which may be a list; NULL if that is not set. */
static const char *chosen_partition(Arena *arena)
{
    const char *list = getenv("SBATCH_PARTITION");
    return list && *list ? arena_strndup(arena, list, strcspn(list, ",")) : NULL;
}

/* The rest of its line in `scontrol show config`, or "". */
static const char *setting_of(Arena *arena, const char *config, const char *key)
{
    const char *line = strstr(config, arena_printf(arena, "\n%s ", key));
    const char *value = line ? line + 1 + strlen(key) : "";
    value += strspn(value, " =");
    return starts_with(value, "(null)") ? "" : arena_strndup(arena, value, strcspn(value, "\r\n"));
}

/* The site's limit on memory as a partition's field, or NULL. */
static const char *memory_limit_of(Arena *arena, const char *config)
{
    const char *key = *setting_of(arena, config, "MaxMemPerCPU") ? "MaxMemPerCPU" : "MaxMemPerNode";
    const char *value = setting_of(arena, config, key);
    return *value >= '1' && *value <= '9' ? arena_printf(arena, "%s=%s", key, value) : NULL;
}

/*
 * As for sbatch, SBATCH_PARTITION takes the place of the site's default. A partition with no limit on memory
 * has the site's, though scontrol does not show that.
 */
static bool add_partitions(Arena *arena, const Call *calls, Text *out, ClusterError *error)
{
    const char *chosen = chosen_partition(arena), *memory = memory_limit_of(arena, calls[CONFIG].output);
    if (!chosen && !memory) {
        text_add(out, calls[PARTITIONS].output);
        return true;
    }
    bool exists = !chosen;
    Records records;
    if (!records_of(arena, calls[PARTITIONS].output, slurm_partition_kind, &records, error))
        return false;
    EACH (record, records) {
        bool is_chosen = same_text(record->fields->value, chosen);
        exists |= is_chosen;
        for (const SlurmField *field = record->fields; field < record->fields + record->count; field++) {
            if (chosen && same_text(field->key, "Default"))
                text_printf(out, "Default=%s ", is_chosen ? "YES" : "NO");
            else if (memory && same_text(field->key, "MaxMemPerNode") && same_text(field->value, "UNLIMITED"))
                text_printf(out, "%s ", memory);
            else
                text_printf(out, "%s=%s ", field->key, field->value);
        }
        text_add_char(out, '\n');
    }
    return exists || cluster_fail(error, CLUSTER_UNREADABLE, NOWHERE,
                                  "SBATCH_PARTITION names `%s`, and Slurm has no such partition", chosen);
}

static jslm_cluster *read_cluster(Arena *arena, const Call *calls, ClusterError *error)
{
    Text text = {0};
    text_add_bytes(&text, calls[NODES].output, calls[NODES].output_size);
    text_add_char(&text, '\n');
    jslm_cluster *cluster = NULL;
    if (add_partitions(arena, calls, &text, error))
        cluster = understood(cluster_read_bytes(text.data, text.length, error), "scontrol", error);
    text_free(&text);
    return cluster;
}

static bool add_holders(const Question *question, Arena *scratch, const Call *calls,
                        const jslm_cluster *cluster, ClusterError *error)
{
    SlurmAnswers answers = {calls[NODES].output, calls[JOBS].output, calls[RESERVATIONS].output,
                            strstr(setting_of(scratch, calls[CONFIG].output, "PrivateData"), "jobs")};
    return slurm_holders(question->arena, cluster, &answers, question->holders, error);
}

/* An answer has a record, or says that there are none. Anything else must not pass for an idle cluster. */
static const struct {
    const char *subject, *key, *none;
} topics[] = {
    [NODES] = {"node", "NodeName=", NULL},
    [PARTITIONS] = {"partition", "PartitionName=", "No partitions"},
    [JOBS] = {"job", "JobId=", "No jobs"},
    [RESERVATIONS] = {"reservation", "ReservationName=", "No reservations"},
    [CONFIG] = {"config", "PrivateData", "Configuration data"},
};

static Call call_for(Arena *arena, size_t topic, bool with_details)
{
    /* These would bring in other clusters, or change the form of the answer. */
    static const char *const without[] = {"SCONTROL_", "SLURM_TIME_FORMAT=", NULL};
    Strings words = {0};
    PUSH(arena, words, "scontrol");
    PUSH(arena, words, "--all");
    if (with_details)
        PUSH(arena, words, "--details");
    if (topic != CONFIG)
        PUSH(arena, words, "--oneliner");
    PUSH(arena, words, "show");
    PUSH(arena, words, topics[topic].subject);
    PUSH(arena, words, NULL);
    return (Call){.words = words.items,
                  .name = arena_printf(arena, "scontrol show %s", topics[topic].subject),
                  .without = without,
                  .with = "SLURM_TIME_FORMAT=%s"};
}

static bool is_answer(const Call *call, size_t topic, ClusterError *error)
{
    if (!call_succeeded(call, error))
        return false;
    const char *none = topics[topic].none;
    if (strstr(call->output, topics[topic].key) || (none && (!*call->output || strstr(call->output, none))))
        return true;
    fail_on_answer(call, topic == CONFIG ? "settings" : topic == NODES ? "nodes" : "records", error);
    return false;
}

jslm_cluster *ask_slurm(const Question *question, Arena *scratch, ClusterError *error)
{
    Call calls[CALL_COUNT];
    size_t count = question->holders ? CALL_COUNT : JOBS;
    for (size_t i = 0; i < count; i++)
        calls[i] = call_for(scratch, i, question->holders && (i == NODES || i == JOBS));
    if (!calls_run(scratch, calls, count, error))
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (!is_answer(&calls[i], i, error))
            return NULL;
    jslm_cluster *cluster = read_cluster(scratch, calls, error);
    if (!cluster || !question->holders || add_holders(question, scratch, calls, cluster, error))
        return cluster;
    jslm_cluster_free(cluster);
    return NULL;
}

/* NULL if Slurm does not say. */
static const char *ask_about(Arena *arena, size_t topic)
{
    ClusterError error = {0};
    Call call = call_for(arena, topic, false);
    return calls_run(arena, &call, 1, &error) && is_answer(&call, topic, &error) ? call.output : NULL;
}

bool slurm_has_submit_plugins(Arena *arena)
{
    const char *config = ask_about(arena, CONFIG);
    return config && *setting_of(arena, config, "JobSubmitPlugins");
}

bool slurm_may_have_qos(Arena *arena)
{
    const char *config = ask_about(arena, CONFIG);
    const char *storage = config ? setting_of(arena, config, "AccountingStorageType") : NULL;
    return !storage || (*storage && !same_text(storage, "accounting_storage/none"));
}

bool slurm_reservation_names(Arena *arena, Strings *names)
{
    const char *printed = ask_about(arena, RESERVATIONS), *key = topics[RESERVATIONS].key;
    for (const char *at = printed; at && (at = strstr(at, key));) {
        at += strlen(key);
        const char *end = strstr(at, " StartTime=");
        if (end)
            PUSH(arena, *names, arena_strndup(arena, at, (size_t)(end - at)));
    }
    return printed != NULL;
}
