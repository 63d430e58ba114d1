/* Runs a plan's RFC 31 constraint, once, leaving the set of hosts it allows. */
#include "runtime/match/binding.h"
#include "runtime/match/traits.h"

#include <stdio.h>

typedef struct {
    jslm_binding *binding;
    const jslm_cluster *cluster;
    const unsigned char *program;
    uint32_t next, word_count;
    bool negated;    /* under a `not`, naming something unknown excludes nothing */
    uint64_t *hosts; /* that the hostlist being read adds to */
    const char *queue;
    uint32_t outsider; /* one more than a host that is asked for by name and is not in the queue */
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

/* A Flux queue is the hosts with its property. The last one met is kept, to explain a refusal by. */
static void add_queue(Evaluator *evaluator, const char *name, uint64_t *hosts)
{
    if (!add_property(evaluator, name, hosts))
        memset(hosts, 0xff, evaluator->word_count * sizeof *hosts);
    else if (!evaluator->negated)
        evaluator->queue = name;
}

static void note_outsider(Evaluator *evaluator, uint32_t host)
{
    char spare[SPARE_TEXT_SIZE];
    const jslm_cluster *cluster = evaluator->cluster;
    if (evaluator->queue && !evaluator->negated && !evaluator->outsider &&
        !jslm_attribute_text(cluster, cluster->hosts[host].vertex, evaluator->queue, spare))
        evaluator->outsider = host + 1;
}

static jslm_status add_named_host(void *context, const char *name)
{
    Evaluator *evaluator = context;
    uint32_t probe = 0;
    uint32_t host = jslm_next_host_named(evaluator->cluster, name, &probe);
    if (host == JSLM_NONE)
        note_unknown(evaluator, "host named", name);
    for (; host != JSLM_NONE; host = jslm_next_host_named(evaluator->cluster, name, &probe)) {
        set_bit(evaluator->hosts, host);
        note_outsider(evaluator, host);
    }
    return JSLM_OK;
}

static uint32_t hosts_before_rank(const jslm_cluster *cluster, uint64_t rank)
{
    uint32_t low = 0;
    for (uint32_t high = cluster->host_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (cluster->hosts[cluster->hosts_by_rank[middle]].rank < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static jslm_status add_ranks(Evaluator *evaluator, const char *value, uint64_t *hosts)
{
    const jslm_cluster *cluster = evaluator->cluster;
    jslm_idset ranks = {0};
    jslm_status status = jslm_idset_parse(value, &ranks, NULL);
    bool found = false;
    for (size_t i = 0; i < ranks.range_count; i++) {
        uint32_t end = hosts_before_rank(cluster, (uint64_t)ranks.ranges[i].last + 1);
        for (uint32_t order = hosts_before_rank(cluster, ranks.ranges[i].first); order < end; order++) {
            set_bit(hosts, cluster->hosts_by_rank[order]);
            found = true;
        }
    }
    if (!found && ranks.range_count)
        note_unknown(evaluator, "host of rank", value);
    jslm_idset_free(&ranks);
    return status;
}

static jslm_status evaluate(Evaluator *evaluator, uint64_t *result);

static jslm_status evaluate_operand(Evaluator *evaluator, jslm_constraint_kind kind, uint64_t *hosts)
{
    if (kind <= JSLM_NOT)
        return evaluate(evaluator, hosts);
    const char *value = plan_string(&evaluator->binding->layout, evaluator->program, evaluator->next++);
    memset(hosts, 0, evaluator->word_count * sizeof *hosts);
    evaluator->hosts = hosts;
    if (kind == JSLM_HOSTLIST)
        return jslm_hostlist_each(value, add_named_host, evaluator, NULL);
    if (kind == JSLM_RANKS)
        return add_ranks(evaluator, value, hosts);
    if (kind == JSLM_QUEUE)
        add_queue(evaluator, value, hosts);
    else if (!add_property(evaluator, value, hosts) && *value != '^')
        note_unknown(evaluator, "host with the property", value);
    return JSLM_OK;
}

static jslm_status evaluate(Evaluator *evaluator, uint64_t *result)
{
    jslm_constraint_kind kind = word_at(evaluator->program, evaluator->next++);
    uint32_t count = word_at(evaluator->program, evaluator->next++);
    bool any = kind == JSLM_HOSTLIST || kind == JSLM_RANKS || (kind == JSLM_OR && count > 0);
    uint32_t word_count = evaluator->word_count;
    uint64_t *operand = count > 1 ? new_array(word_count, sizeof *operand) : NULL;
    jslm_status status = operand || count < 2 ? JSLM_OK : JSLM_NO_MEMORY;
    if (count == 0)
        memset(result, any ? 0 : 0xff, word_count * sizeof *result);
    evaluator->negated ^= kind == JSLM_NOT;
    for (uint32_t done = 0; done < count && status == JSLM_OK; done++) {
        status = evaluate_operand(evaluator, kind, done ? operand : result);
        for (uint32_t i = 0; done && i < word_count; i++)
            result[i] = any ? result[i] | operand[i] : result[i] & operand[i];
    }
    evaluator->negated ^= kind == JSLM_NOT;
    for (uint32_t i = 0; kind == JSLM_NOT && i < word_count; i++)
        result[i] = ~result[i];
    free(operand);
    return status;
}

jslm_status jslm_bind_constraint(jslm_binding *binding)
{
    const jslm_cluster *cluster = binding->cluster;
    if (binding->layout.constraint == binding->layout.strings)
        return JSLM_OK;
    Evaluator evaluator = {.binding = binding,
                           .cluster = cluster,
                           .program = binding->plan.bytes + binding->layout.constraint,
                           .word_count = words_for(cluster->host_count)};
    if (!jslm_bitset_init(&binding->hosts, cluster->host_count))
        return JSLM_NO_MEMORY;
    binding->constrained = true;
    jslm_status status = evaluate(&evaluator, binding->hosts.levels[0]);
    jslm_bitset_summarize(&binding->hosts);
    if (evaluator.outsider)
        (void)snprintf(binding->queue, sizeof binding->queue, "%.64s is outside the queue %.64s",
                       host_name(cluster, evaluator.outsider - 1), evaluator.queue);
    else if (evaluator.queue)
        (void)snprintf(binding->queue, sizeof binding->queue, "the job is in the queue %.64s",
                       evaluator.queue);
    return status;
}
