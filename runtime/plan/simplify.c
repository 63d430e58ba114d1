/* Turns a plan's constraint into a simpler program, with its hostlists and idsets parsed. */
#include "runtime/plan/precomputed.h"
#include "runtime/util/hostlist.h"

typedef struct {
    const PlanLayout *plan;
    const unsigned char *written;
    uint32_t next; /* word in that */
    Spool *out;
    const char *value; /* that is being parsed */
    jslm_error *error;
} Simplifier;

/* A step that has been written, and whose count is still growing. */
typedef struct {
    StepKind kind;
    size_t offset;
} Step;

static void count_member(const Simplifier *simplifier, Step step)
{
    unsigned char *record = simplifier->out->data + step.offset;
    if (simplifier->out->status == JSLM_OK)
        set_word(record, STEP_COUNT, word_at(record, STEP_COUNT) + 1);
}

static Step add_step(const Simplifier *simplifier, StepKind kind, bool negated, uint32_t text)
{
    Step step = {kind, simplifier->out->length};
    unsigned char *record = jslm_spool_push(simplifier->out, STEP_WORDS * WORD_SIZE);
    if (record) {
        set_word(record, STEP_KIND, kind);
        set_word(record, STEP_NEGATED, negated);
        set_word(record, STEP_TEXT, text);
        set_word(record, STEP_COUNT, 0);
    }
    return step;
}

typedef struct {
    const Simplifier *simplifier;
    Step step;
} Hostlist;

static jslm_status add_run(void *context, const HostRun *run)
{
    const Hostlist *list = context;
    const Simplifier *simplifier = list->simplifier;
    unsigned char *record = jslm_spool_push(simplifier->out, RUN_WORDS * WORD_SIZE);
    if (!record)
        return JSLM_OK;
    set_word(record, RUN_PREFIX, (uint32_t)(run->prefix.text - simplifier->value));
    set_word(record, RUN_PREFIX_LENGTH, (uint32_t)run->prefix.length);
    set_word(record, RUN_SUFFIX, (uint32_t)(run->suffix.text - simplifier->value));
    set_word(record, RUN_SUFFIX_LENGTH, (uint32_t)run->suffix.length);
    set_word(record, RUN_WIDTH, run->width);
    set_word(record, RUN_COUNT, (uint32_t)run->count);
    set_wide(record, RUN_FIRST, run->first);
    count_member(simplifier, list->step);
    return JSLM_OK;
}

static jslm_status add_ranks(const Simplifier *simplifier, Step step)
{
    jslm_idset ranks = {0};
    jslm_status status = jslm_idset_parse(simplifier->value, &ranks, simplifier->error);
    unsigned char *pairs = jslm_spool_push(simplifier->out, ranks.range_count * 2 * WORD_SIZE);
    for (size_t i = 0; pairs && i < ranks.range_count; i++) {
        set_word(pairs, 2 * i, ranks.ranges[i].first);
        set_word(pairs, 2 * i + 1, ranks.ranges[i].last);
        count_member(simplifier, step);
    }
    jslm_idset_free(&ranks);
    return status;
}

static jslm_status add_value(Simplifier *simplifier, jslm_constraint_kind kind, bool negated)
{
    static const StepKind steps[] = {[JSLM_PROPERTIES] = STEP_PROPERTY,
                                     [JSLM_HOSTLIST] = STEP_HOSTS,
                                     [JSLM_RANKS] = STEP_RANKS,
                                     [JSLM_QUEUE] = STEP_QUEUE};
    Step step = add_step(simplifier, steps[kind], negated, word_at(simplifier->written, simplifier->next));
    const char *value = plan_string(simplifier->plan, simplifier->written, simplifier->next++);
    size_t count = 0;
    simplifier->value = value;
    if (kind == JSLM_HOSTLIST)
        return jslm_hostlist_runs(value, add_run, &(Hostlist){simplifier, step}, &count, simplifier->error);
    if (kind == JSLM_RANKS)
        return add_ranks(simplifier, step);
    return value[*value == '^'] ? JSLM_OK
                                : jslm_fail(simplifier->error, JSLM_INVALID, "a property has no name");
}

/* Adds the next constraint that is written to a group. */
static jslm_status simplify(Simplifier *simplifier, Step group, bool negated)
{
    jslm_constraint_kind kind = word_at(simplifier->written, simplifier->next++);
    uint32_t count = word_at(simplifier->written, simplifier->next++);
    bool any = kind == JSLM_HOSTLIST || kind == JSLM_RANKS || (kind == JSLM_OR && count > 0);
    negated ^= kind == JSLM_NOT;
    StepKind joining = any == negated ? STEP_ALL : STEP_ANY;
    if (count != 1 && joining != group.kind) {
        count_member(simplifier, group);
        group = add_step(simplifier, joining, false, 0);
    }
    jslm_status status = JSLM_OK;
    for (; count > 0 && status == JSLM_OK && simplifier->out->status == JSLM_OK; count--) {
        if (kind > JSLM_NOT)
            count_member(simplifier, group);
        status =
            kind > JSLM_NOT ? add_value(simplifier, kind, negated) : simplify(simplifier, group, negated);
    }
    return status;
}

jslm_status jslm_simplify_constraint(const PlanLayout *plan, Spool *out, jslm_error *error)
{
    Simplifier simplifier = {plan, plan->bytes + plan->constraint, .out = out, .error = error};
    return simplify(&simplifier, add_step(&simplifier, STEP_ALL, false, 0), false);
}
