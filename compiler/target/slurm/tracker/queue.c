#include "compiler/target/slurm/tracker/queue.h"

#include <ctype.h>
#include <stdlib.h>

#include "compiler/site/call.h"
#include "compiler/target/slurm/tracker/tracker.h"

enum { IDS_OF_AN_ORDER = 200, LONGEST_ARGUMENT = 100000, LARGEST_INDEX = 4000000 };

const SlurmFailure slurm_failures[] = {
    {"TIMEOUT", CAUSE_TIME_LIMIT},
    {"OUT_OF_MEMORY", CAUSE_MEMORY},
    {"NODE_FAIL", CAUSE_LOST_NODE},
    {"BOOT_FAIL", "a node did not boot"},
    {"DEADLINE", "deadline"},
    {"PREEMPTED", "preempted"},
    {NULL, NULL},
};

Queues queues_of(Record *record, const Entries *entries)
{
    Queues queues = {0};
    EACH (entry, *entries) {
        uint32_t at = 0;
        while (at < queues.count && !same_text(queues.items[at].cluster, (*entry)->cluster))
            at++;
        if (at == queues.count)
            PUSH(record->arena, queues, (Queue){.record = record, .cluster = (*entry)->cluster});
        if ((*entry)->id)
            map_put(record->arena, &queues.items[at].entries, (*entry)->id, *entry);
    }
    return queues;
}

const char *submission_of(Arena *arena, const char *id)
{
    return arena_strndup(arena, id, strcspn(id, "_"));
}

/* ---- Calls ---- */

static Call call_of(const Queue *queue, const char *const *words, const char *const *more, size_t count)
{
    /* These would bring in other clusters, or change which jobs are meant, or the form of the answer. */
    static const char *const without[] = {
        "SQUEUE_", "SACCT_", "SCONTROL_", "SCANCEL_", "SLURM_CLUSTERS=", "SLURM_BITSTR_LEN=", NULL};
    Arena *arena = queue->record->arena;
    Strings all = {0};
    for (const char *const *word = words; *word; word++) {
        PUSH(arena, all, *word);
        if (word == words && queue->option)
            PUSH(arena, all, queue->option);
    }
    for (size_t i = 0; i < count; i++)
        PUSH(arena, all, more[i]);
    PUSH(arena, all, NULL);
    return (Call){.words = all.items, .name = words[0], .without = without, .with = "SLURM_BITSTR_LEN=0"};
}

static const char *answer(const Queue *queue, Call *call)
{
    ClusterError error;
    bool is_answered = calls_run(queue->record->arena, call, 1, &error) && call_succeeded(call, &error);
    return is_answered ? NULL : arena_strdup(queue->record->arena, error.message);
}

const char *queue_run(const Queue *queue, const char *const *words, const Strings *ids)
{
    for (uint32_t at = 0; at < ids->count; at += IDS_OF_AN_ORDER) {
        uint32_t left = ids->count - at;
        Call call = call_of(queue, words, ids->items + at, left < IDS_OF_AN_ORDER ? left : IDS_OF_AN_ORDER);
        ClusterError error;
        if (!calls_run(queue->record->arena, &call, 1, &error))
            return arena_strdup(queue->record->arena, error.message);
    }
    return NULL;
}

/* Sets `other` to the name of the cluster here, if the driver ran on another. */
static const char *compare_clusters(Record *record, const char **other)
{
    const Queue here = {.record = record};
    const char *noted = map_get(&record->notes, "cluster");
    Call call = call_of(&here, (const char *const[]){"scontrol", "show", "config", NULL}, NULL, 0);
    const char *failure = noted ? answer(&here, &call) : NULL;
    *other = NULL;
    if (failure || !noted)
        return failure;
    const char *name = strstr(call.output, "ClusterName ");
    name = name ? name + strlen("ClusterName") : "";
    name += strspn(name, " =");
    name = arena_strndup(record->arena, name, strcspn(name, " \n"));
    *other = same_text(name, noted) ? NULL : name;
    return NULL;
}

bool is_own_cluster(Record *record)
{
    const char *other;
    return !compare_clusters(record, &other) && !other;
}

/* ---- Answers ---- */

/* The last field has the rest of a job's line, and may hold newlines. */
typedef struct {
    char *next;
    const char *mark;
} Reader;

static Reader reader_of(const Queue *queue, const Call *call)
{
    Arena *arena = queue->record->arena;
    const char *mark = map_get(&queue->record->notes, "mark");
    return (Reader){mark ? arena_strndup(arena, call->output, call->output_size) : NULL,
                    mark ? arena_printf(arena, "/%s/", mark) : ""};
}

static bool split(char *line, char **fields, size_t count)
{
    char *at = isdigit((unsigned char)*line) ? line : NULL;
    for (size_t i = 1; at && i < count; i++)
        at = strchr(at + 1, '|');
    if (!at)
        return false;
    for (size_t i = 0; i < count; i++)
        fields[i] = i + 1 < count ? strsep(&line, "|") : line;
    return true;
}

/* Finds the next job that is ours. */
static bool read_fields(Reader *reader, char **fields, size_t count)
{
    for (bool has_fields = false; reader->next;) {
        char *line = strsep(&reader->next, "\n");
        bool is_ours = strstr(line, reader->mark) != NULL;
        has_fields |= split(line, fields, count);
        if (!is_ours || !has_fields)
            continue;
        char *part = strchrnul(fields[0], '+');
        if (!*part || same_text(part, "+0")) {
            *part = '\0';
            return true;
        }
        has_fields = false;
    }
    return false;
}

/* The code is STATUS:SIGNAL, or from an older squeue a wait status. */
static Report report_of(const char *state, const char *code)
{
    if (same_text(state, "COMPLETED"))
        return (Report){.state = JOB_SUCCEEDED};
    if (starts_with(state, "CANCELLED"))
        return (Report){.state = JOB_CANCELLED};
    if (same_text(state, "FAILED")) {
        char *end;
        int first = (int)(strtol(code, &end, 10) & 0xffff);
        return *end == ':' ? (Report){JOB_FAILED, 0, first, (int)(strtol(end + 1, NULL, 10) & 127), NULL}
                           : (Report){JOB_FAILED, 0, first >> 8, first & 127, NULL};
    }
    for (const SlurmFailure *failure = slurm_failures; failure->state; failure++)
        if (same_text(state, failure->state))
            return (Report){.state = JOB_FAILED, .cause = failure->cause};
    bool waits = same_text(state, "PENDING") || starts_with(state, "REQUEUE") ||
                 same_text(state, "RESV_DEL_HOLD") || same_text(state, "SPECIAL_EXIT");
    return (Report){.state = waits ? JOB_PENDING : JOB_RUNNING};
}

/* ---- The controller ---- */

static const char *ask_controller(Queue *queue, bool with_waits)
{
    enum { ID, STATE, RESTARTS, CODE, PRIORITY, NODES, WAITS, REASON, FIELDS };
    Arena *arena = queue->record->arena;
    const char *format = arena_printf(arena,
                                      "--Format=JobArrayID:|,State:|,RestartCnt:|,exit_code:|,PriorityLong:|,"
                                      "NodeList:|,%s:|,Reason:|,Command:",
                                      with_waits ? "Dependency" : "Requeue");
    Call call = call_of(queue,
                        (const char *const[]){"squeue", "--all", "--noheader", "--me", "--array",
                                              "--states=all", format, NULL},
                        NULL, 0);
    const char *failure = answer(queue, &call);
    memset(&queue->rows, 0, sizeof queue->rows);
    if (failure)
        return failure;
    char *fields[FIELDS];
    for (Reader reader = reader_of(queue, &call); read_fields(&reader, fields, FIELDS);) {
        Row row = {.id = fields[ID],
                   .entry = map_get(&queue->entries, fields[ID]),
                   .report = report_of(fields[STATE], fields[CODE]),
                   .is_held = same_text(fields[PRIORITY], "0"),
                   .is_completing = same_text(fields[STATE], "COMPLETING"),
                   .ran_out_of_time = starts_with(fields[REASON], "TimeLimit|"),
                   .waits = fields[WAITS]};
        if (row.report.state == JOB_CANCELLED && starts_with(fields[REASON], "DependencyNeverSatisfied|"))
            row.report.state = JOB_SKIPPED;
        /* A requeue is counted while the attempt before it is still completing. */
        uint32_t restarts = (uint16_t)strtoul(fields[RESTARTS], NULL, 10);
        bool is_requeued =
            row.is_completing && restarts && row.entry && row.entry->witnessed.attempt == restarts;
        row.report.attempt = restarts + (*fields[NODES] && !is_requeued && row.report.state != JOB_PENDING);
        PUSH(arena, queue->rows, row);
    }
    return NULL;
}

/* Clusters may share a home folder, and the one here would only seem to have forgotten the jobs. */
const char *queue_list(Queue *queue, bool with_waits)
{
    Record *record = queue->record;
    if (queue->cluster)
        queue->option = arena_printf(record->arena, "--clusters=%s", queue->cluster);
    const char *failure = ask_controller(queue, with_waits), *other = NULL;
    if (!failure && !queue->rows.count && !queue->option)
        failure = compare_clusters(record, &other);
    if (!other)
        return failure;
    const char *noted = map_get(&record->notes, "cluster");
    queue->option = arena_printf(record->arena, "--clusters=%s", noted);
    failure = ask_controller(queue, with_waits);
    return failure ? arena_printf(record->arena, "the jobs are on the cluster `%s`, and this is `%s`: %s",
                                  noted, other, failure)
                   : NULL;
}

/* ---- Accounting ---- */

typedef struct {
    Entry *entry;
    Report report;
} Account;

/* Each attempt has a line, in order. */
static void add_attempt(Map *accounts, const char *id, Report report, bool has_started)
{
    Account *account = map_get(accounts, id);
    if (!account)
        return;
    report.attempt = account->report.attempt + has_started;
    account->report = report;
}

/* The jobs of an array that never started share a line, as in 12_[1-7:3,9%2]. */
static void add_range(Map *accounts, const char *ids, Report report)
{
    size_t length = strcspn(ids, "[");
    for (char *at = (char *)ids + length; *at == '[' || *at == ',';) {
        unsigned long first = strtoul(at + 1, &at, 10), last = *at == '-' ? strtoul(at + 1, &at, 10) : first;
        unsigned long step = *at == ':' ? strtoul(at + 1, &at, 10) : 1;
        for (; first <= last && last <= LARGEST_INDEX && step && step <= LARGEST_INDEX; first += step) {
            char id[64];
            snprintf(id, sizeof id, "%.*s%lu", (int)length, ids, first);
            const Account *account = map_get(accounts, id);
            if (account && !account->report.state)
                add_attempt(accounts, id, report, false);
        }
    }
}

static void read_accounts(const Queue *queue, const Call *call, Map *accounts)
{
    enum { ID, STATE, CODE, NODES, COMMAND, FIELDS };
    char *fields[FIELDS];
    for (Reader reader = reader_of(queue, call); read_fields(&reader, fields, FIELDS);) {
        Report report = report_of(fields[STATE], fields[CODE]);
        if (strchr(fields[ID], '['))
            add_range(accounts, fields[ID], report);
        else
            add_attempt(accounts, fields[ID], report,
                        *fields[NODES] && !same_text(fields[NODES], "None assigned"));
    }
}

void queue_ask_accounting(const Queue *queue)
{
    Arena *arena = queue->record->arena;
    Map accounts = {0}, submissions = {0};
    EACH (item, queue->entries.entries) {
        Entry *entry = item->value;
        if (entry->now.state)
            continue;
        map_put(arena, &accounts, item->key, arena_copy(arena, &(Account){.entry = entry}, sizeof(Account)));
        map_put(arena, &submissions, submission_of(arena, item->key), entry);
    }
    VECTOR(Call) calls = {0};
    Text list = {0};
    EACH (item, submissions.entries) {
        text_printf(&list, "%s%s", list.length ? "," : "--jobs=", item->key);
        if (list.length < LONGEST_ARGUMENT &&
            item + 1 < submissions.entries.items + submissions.entries.count)
            continue;
        const char *const words[] = {"sacct",
                                     "--allocations",
                                     "--duplicates",
                                     "--noheader",
                                     "--parsable2",
                                     "--format=JobID,State,ExitCode,NodeList,SubmitLine",
                                     text_finish(&list, arena),
                                     NULL};
        PUSH(arena, calls, call_of(queue, words, NULL, 0));
    }
    ClusterError error;
    if (!calls.count || !calls_run(arena, calls.items, calls.count, &error))
        return;
    EACH (call, calls)
        if (!call->status)
            read_accounts(queue, call, &accounts);
    /* Accounting may lag behind the controller. */
    EACH (item, accounts.entries) {
        const Account *account = item->value;
        const Report *witnessed = &account->entry->witnessed;
        if (state_is_final(account->report.state) && account->report.attempt >= witnessed->attempt)
            account->entry->now = account->report;
    }
}
