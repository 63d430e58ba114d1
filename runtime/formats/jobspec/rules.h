/* The words and spellings of a jobspec, for this reader and for the compiler's. */
#ifndef JSL_FORMATS_JOBSPEC_RULES_H
#define JSL_FORMATS_JOBSPEC_RULES_H

#include "jslmatch.h"

/* The keys that each kind of object may have. Each list ends with NULL, and is in the order of its enum. */
enum { KEY_VERSION, KEY_RESOURCES, KEY_TASKS, KEY_ATTRIBUTES, JOBSPEC_KEYS };
extern const char *const jobspec_keys[];
enum {
    ENTRY_TYPE,
    ENTRY_COUNT,
    ENTRY_UNIT,
    ENTRY_LABEL,
    ENTRY_ID,
    ENTRY_EXCLUSIVE,
    ENTRY_WITH,
    ENTRY_EDGE,
    ENTRY_WHERE,
    ENTRY_PER,
    ENTRY_KEYS
};
extern const char *const jobspec_resource_keys[];
enum { RANGE_MIN, RANGE_MAX, RANGE_OPERATOR, RANGE_OPERAND, RANGE_KEYS };
extern const char *const jobspec_range_keys[];
enum { WHERE_KEY, WHERE_OP, WHERE_VALUE, WHERE_KEYS };
extern const char *const jobspec_test_keys[];
enum {
    TASK_COMMAND,
    TASK_SLOT,
    TASK_COUNT,
    TASK_DISTRIBUTION,
    TASK_ATTRIBUTES,
    TASK_SCRIPT,
    TASK_RESOURCES,
    TASK_KEYS
};
extern const char *const jobspec_task_keys[];
enum { TALLY_PER_SLOT, TALLY_PER_RESOURCE, TALLY_TOTAL, TALLY_KEYS };
extern const char *const jobspec_task_count_keys[];
enum { PER_RESOURCE_TYPE, PER_RESOURCE_COUNT, PER_RESOURCE_KEYS };
extern const char *const jobspec_per_resource_keys[];
enum { ATTRIBUTES_SYSTEM, ATTRIBUTES_USER, ATTRIBUTES_KEYS };
extern const char *const jobspec_attribute_keys[];
extern const char *const jobspec_constraint_keys[]; /* by jslm_constraint_kind */
extern const char *const jobspec_comparisons[];     /* by jslm_comparison */

static inline bool jobspec_is_step_operator(char character)
{
    return character == '+' || character == '*' || character == '^';
}

/* RFC 45: MIN, MIN+ or MIN-MAX, then perhaps :OPERAND and :OPERATOR; all perhaps in brackets. */
bool jobspec_parse_range(const char *text, jslm_count *count);
/* Why RFC 14 forbids the range, or NULL. A `max` of 0 leaves it open. */
const char *jobspec_range_fault(int64_t min, int64_t max, char step_operator, int64_t step);

/* JSON has no quantities, so a test holds one as a string: "40GiB". It compares by size, not as a version. */
bool jobspec_is_amount(const char *text);

typedef enum { ID_NUMBER, ID_RUN, ID_NAME, ID_OTHER, ID_NO_MEMORY } JobspecIdKind;

/* What a resource's `id` is. The first two kinds set `run`. */
JobspecIdKind jobspec_id_kind(const char *id, jslm_id_range *run);

enum { NUMBERED_NAME_SIZE = 24 };

/* The names to try, from number 1, for a slot that has no label and for the file of a task's `script`. */
const char *jobspec_default_label(char name[NUMBERED_NAME_SIZE], uint32_t number);
const char *jobspec_script_name(char name[NUMBERED_NAME_SIZE], uint32_t number);

#endif
