/*
 * The precomputed part of a plan: all that a binding needs and that takes no cluster to work out. It follows
 * from the written part (see plan.h) by one function, jslm_precompute. Encoding stores its result; opening
 * works it out again and refuses a plan that differs in any byte; binding reads it. A plan of format 1 lacks
 * it, so binding works it out. To change the result for any plan is to make a new format.
 *
 *   header   the words of PrecomputedWord
 *   nodes    a record of NodeWord for each request, then for two roots: the job's, which holds the top-level
 *            requests, and one that holds those asked per node, wherever they were written
 *   ranges   the requests whose counts may grow, in the order in which they do
 *   types    for each type of resource, the first request for it; none if there are over MAX_TOTALLED_TYPES
 *   totals   for each node and each of those types, wide: how much one unit of the node holds at least,
 *            whichever alternatives are chosen, adding the counts as written
 *   program  the constraint, if there is one: a tree of StepWord, parents first
 *   labels   a NUL, then each label once, ended by a NUL; nothing if there are none
 *   length   one word: the size of this part, so that it is found from the plan's end
 */
#ifndef JSLM_PLAN_PRECOMPUTED_H
#define JSLM_PLAN_PRECOMPUTED_H

#include "runtime/plan/plan.h"
#include "runtime/plan/spool.h"

enum { MAX_TOTALLED_TYPES = 16 };

typedef enum {
    PRECOMPUTED_CHECKSUM, /* wide: of the written part, from its duration on */
    PRECOMPUTED_RANGES = PRECOMPUTED_CHECKSUM + 2,
    PRECOMPUTED_TYPES,
    PRECOMPUTED_PROGRAM_WORDS,
    PRECOMPUTED_LABEL_BYTES,
    PRECOMPUTED_WORDS
} PrecomputedWord;

/* All up to NODE_COMMON are nodes, or JSLM_NONE. */
typedef enum {
    NODE_PARENT,
    NODE_FIRST_CHILD,
    NODE_NEXT_SIBLING,
    NODE_WRITTEN_PARENT,
    NODE_TARGET, /* of an edge to a label: the nearest resource that has it */
    NODE_COMMON, /* and the lowest node that is or holds both */
    NODE_LABEL,  /* an offset in the labels */
    NODE_FLAGS,
    NODE_DEPTH, /* as written, where a choice is no level of its own */
    NODE_WORDS
} NodeWord;

enum {
    NODE_EXCLUSIVE = 1, /* as written or inherited; a pool will not be */
    NODE_OPTIONAL = 2,  /* its parent may do without it, as it belongs to one alternative */
};

/*
 * The constraint is simplified: each `not` is pushed down to the values, and a group within a like group, or
 * of one member, is dissolved. The values keep their order, since a reason names the first that is unknown.
 */
typedef enum {
    STEP_ALL, /* `count` steps follow; the outermost step is of this kind */
    STEP_ANY,
    STEP_PROPERTY,
    STEP_QUEUE,
    STEP_HOSTS, /* `count` records of RunWord follow */
    STEP_RANKS, /* `count` pairs of a first and a last rank follow */
} StepKind;

typedef enum { STEP_KIND, STEP_NEGATED, STEP_TEXT /* a string */, STEP_COUNT, STEP_WORDS } StepWord;

/* A HostRun. Its prefix and suffix are offsets in the step's text. */
typedef enum {
    RUN_PREFIX,
    RUN_PREFIX_LENGTH,
    RUN_SUFFIX,
    RUN_SUFFIX_LENGTH,
    RUN_WIDTH,
    RUN_COUNT,
    RUN_FIRST, /* wide */
    RUN_WORDS = RUN_FIRST + 2
} RunWord;

typedef struct {
    const unsigned char *nodes, *ranges, *types, *totals, *program, *labels;
    uint32_t range_count, type_count, label_bytes;
} Precomputed;

static inline Precomputed read_precomputed(const unsigned char *bytes, size_t request_count)
{
    Precomputed part = {.nodes = bytes + PRECOMPUTED_WORDS * WORD_SIZE,
                        .range_count = word_at(bytes, PRECOMPUTED_RANGES),
                        .type_count = word_at(bytes, PRECOMPUTED_TYPES),
                        .label_bytes = word_at(bytes, PRECOMPUTED_LABEL_BYTES)};
    part.ranges = part.nodes + (request_count + 2) * NODE_WORDS * WORD_SIZE;
    part.types = part.ranges + part.range_count * WORD_SIZE;
    part.totals = part.types + part.type_count * WORD_SIZE;
    part.program = part.totals + (request_count + 2) * part.type_count * 2 * WORD_SIZE;
    part.labels = part.program + word_at(bytes, PRECOMPUTED_PROGRAM_WORDS) * WORD_SIZE;
    return part;
}

static inline const unsigned char *precomputed_node(const Precomputed *part, size_t node)
{
    return part->nodes + node * NODE_WORDS * WORD_SIZE;
}

static inline uint64_t precomputed_total(const Precomputed *part, size_t node, size_t type)
{
    return wide_at(part->totals, 2 * (node * part->type_count + type));
}

/* The size that a plan of format 2 gives for its precomputed part. */
static inline uint32_t precomputed_size(const jslm_plan *plan)
{
    return word_at(plan->bytes + plan->size - WORD_SIZE, 0);
}

/* Checks a plan's written part, which `plan` spans; sets its hash; and precomputes into an empty spool. */
jslm_status jslm_check_written(jslm_plan *plan, Spool *out, jslm_error *error);
/* The last of those steps. It fails for a malformed value in the constraint. */
jslm_status jslm_precompute(const jslm_plan *plan, const PlanLayout *layout, Spool *out, jslm_error *error);
/* Appends the program. A failure to grow is left in the spool's status. */
jslm_status jslm_simplify_constraint(const PlanLayout *plan, Spool *out, jslm_error *error);

#endif
