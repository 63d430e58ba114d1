/* Runs a plan's RFC 31 constraint, once, leaving the set of hosts it allows. */
#include "runtime/cluster/traits.h"
#include "runtime/match/bind/binding.h"
#include "runtime/util/hostlist.h"

#include <stdio.h>

typedef struct {
    jslm_binding *binding;
    const jslm_cluster *cluster;
    const unsigned char *next; /* in the program */
    uint32_t word_count;
    bool negated;                /* under a `not`, naming something unknown excludes nothing */
    uint64_t *hosts;             /* that the hostlist being read adds to */
    uint32_t likely;             /* the host after the one that was named last */
    const uint64_t *queue_hosts; /* of the last queue met, if the cluster has it */
    HostExpander expander;
} Evaluator;

static void note_unknown(Evaluator *evaluator, const char *what, const char *name)
{
    char *unknown = evaluator->binding->unknown;
    if (!evaluator->negated && !*unknown)
        (void)snprintf(unknown, sizeof evaluator->binding->unknown, "%s %.100s", what, name);
}

/* A property is an attribute's key, or "key=value". */
static bool is_property(const jslm_cluster *cluster, const Trait *trait, const char *name)
{
    const char *key = string_at(&cluster->strings, trait->key);
    size_t length = strlen(key);
    return strncmp(name, key, length) == 0 && name[length] == '=' &&
           strcmp(name + length + 1, string_at(&cluster->strings, trait->value)) == 0;
}

/* Whether any host has the property. */
static bool add_property(Evaluator *evaluator, const char *value, uint64_t *hosts)
{
    const jslm_cluster *cluster = evaluator->cluster;
    bool absent = *value == '^';
    const char *name = value + absent;
    uint32_t key = jslm_find_string(&cluster->strings, name);
    bool paired = strchr(name, '=') != NULL;
    bool found = false;
    for (const Trait *trait = first_trait(cluster); trait < traits_end(cluster); trait++)
        if (trait->key == key || (paired && is_property(cluster, trait, name)))
            found |= jslm_add_holders(cluster, trait, BY_HOST, hosts, (Range){0, cluster->host_count});
    for (uint32_t i = 0; absent && i < evaluator->word_count; i++)
        hosts[i] = ~hosts[i];
    return found;
}

/* Where none is named, a queue is the hosts with its property. The last one met is kept, to explain by. */
static void add_queue(Evaluator *evaluator, const char *name, uint64_t *hosts)
{
    const jslm_cluster *cluster = evaluator->cluster;
    uint32_t key = jslm_find_string(&cluster->strings, name), at = 0;
    while (at < cluster->queue_count && cluster->queues[at].name != key)
        at++;
    evaluator->queue_hosts = at < cluster->queue_count ? hosts_of_queue(cluster, at) : NULL;
    if (evaluator->queue_hosts) {
        memcpy(hosts, evaluator->queue_hosts, evaluator->word_count * sizeof *hosts);
    } else if (at > 1 || (at && cluster->queues->name)) {
        note_unknown(evaluator, "queue", name);
        return;
    } else if (!add_property(evaluator, name, hosts)) {
        memset(hosts, 0xff, evaluator->word_count * sizeof *hosts);
        return;
    }
    if (!evaluator->negated && *name)
        evaluator->binding->queue = name;
}

static void add_host(Evaluator *evaluator, uint32_t host)
{
    jslm_binding *binding = evaluator->binding;
    char spare[SPARE_TEXT_SIZE];
    set_bit(evaluator->hosts, host);
    evaluator->likely = host + 1;
    if (binding->queue && !evaluator->negated && !binding->outsider &&
        (evaluator->queue_hosts ? !has_bit(evaluator->queue_hosts, host)
                                : !jslm_attribute_text(binding->cluster, binding->cluster->hosts[host].vertex,
                                                       binding->queue, spare)))
        binding->outsider = host_name(binding->cluster, host);
}

static jslm_status add_named_host(void *context, const char *name)
{
    Evaluator *evaluator = context;
    const jslm_cluster *cluster = evaluator->cluster;
    uint32_t probe = 0, host = evaluator->likely;
    if (cluster->names_may_repeat || host >= cluster->host_count ||
        strcmp(host_name(cluster, host), name) != 0)
        host = jslm_next_host_named(cluster, name, &probe);
    if (host == JSLM_NONE)
        note_unknown(evaluator, "host named", name);
    while (host != JSLM_NONE) {
        add_host(evaluator, host);
        host = cluster->names_may_repeat ? jslm_next_host_named(cluster, name, &probe) : JSLM_NONE;
    }
    return JSLM_OK;
}

static bool add_runs(Evaluator *evaluator, const char *text, uint32_t count, uint64_t *hosts)
{
    evaluator->hosts = hosts;
    for (; count > 0; count--, evaluator->next += RUN_WORDS * WORD_SIZE) {
        const unsigned char *record = evaluator->next;
        HostRun run = {{text + word_at(record, RUN_PREFIX), word_at(record, RUN_PREFIX_LENGTH)},
                       {text + word_at(record, RUN_SUFFIX), word_at(record, RUN_SUFFIX_LENGTH)},
                       wide_at(record, RUN_FIRST),
                       word_at(record, RUN_COUNT),
                       word_at(record, RUN_WIDTH)};
        if (jslm_expand_run(&evaluator->expander, &run) != JSLM_OK)
            return false;
    }
    return true;
}

static uint32_t hosts_before_rank(const jslm_cluster *cluster, uint64_t rank)
{
    uint32_t at;
    BISECT(at, cluster->host_count, cluster->hosts[cluster->hosts_by_rank[at]].rank < rank);
    return at;
}

static void add_ranks(Evaluator *evaluator, const char *text, uint32_t count, uint64_t *hosts)
{
    const jslm_cluster *cluster = evaluator->cluster;
    bool found = false;
    for (uint32_t i = 0; i < count; i++, evaluator->next += 2 * WORD_SIZE) {
        uint32_t end = hosts_before_rank(cluster, (uint64_t)word_at(evaluator->next, 1) + 1);
        for (uint32_t order = hosts_before_rank(cluster, word_at(evaluator->next, 0)); order < end; order++) {
            set_bit(hosts, cluster->hosts_by_rank[order]);
            found = true;
        }
    }
    if (!found && count)
        note_unknown(evaluator, "host of rank", text);
}

static bool evaluate(Evaluator *evaluator, uint64_t *result);

static bool evaluate_group(Evaluator *evaluator, bool any, uint32_t count, uint64_t *result)
{
    uint32_t word_count = evaluator->word_count;
    if (count == 0) {
        memset(result, any ? 0 : 0xff, word_count * sizeof *result);
        return true;
    }
    uint64_t *member = count > 1 ? malloc(word_count * sizeof *member) : NULL;
    bool done = (member || count == 1) && evaluate(evaluator, result);
    while (done && --count > 0) {
        done = evaluate(evaluator, member);
        for (uint32_t i = 0; done && i < word_count; i++)
            result[i] = any ? result[i] | member[i] : result[i] & member[i];
    }
    free(member);
    return done;
}

/* Runs the next step. False when out of memory. */
static bool evaluate(Evaluator *evaluator, uint64_t *result)
{
    const unsigned char *step = evaluator->next;
    StepKind kind = word_at(step, STEP_KIND);
    uint32_t count = word_at(step, STEP_COUNT);
    evaluator->next += STEP_WORDS * WORD_SIZE;
    if (kind <= STEP_ANY)
        return evaluate_group(evaluator, kind == STEP_ANY, count, result);

    const char *text = plan_string(&evaluator->binding->layout, step, STEP_TEXT);
    evaluator->negated = word_at(step, STEP_NEGATED);
    memset(result, 0, evaluator->word_count * sizeof *result);
    if (kind == STEP_HOSTS && !add_runs(evaluator, text, count, result))
        return false;
    if (kind == STEP_RANKS)
        add_ranks(evaluator, text, count, result);
    if (kind == STEP_QUEUE)
        add_queue(evaluator, text, result);
    if (kind == STEP_PROPERTY && !add_property(evaluator, text, result) && *text != '^')
        note_unknown(evaluator, "host with the property", text);
    for (uint32_t i = evaluator->negated ? evaluator->word_count : 0; i-- > 0;)
        result[i] = ~result[i];
    return true;
}

bool jslm_bind_constraint(jslm_binding *binding, const Precomputed *known)
{
    const jslm_cluster *cluster = binding->cluster;
    Evaluator evaluator = {.binding = binding,
                           .cluster = cluster,
                           .next = known->program,
                           .word_count = words_for(cluster->host_count),
                           .likely = JSLM_NONE,
                           .expander = {.visit = add_named_host, .context = &evaluator}};
    bool done = evaluate(&evaluator, binding->hosts.levels[0]);
    jslm_bitset_summarize(&binding->hosts);
    free(evaluator.expander.name.data);
    return done;
}
