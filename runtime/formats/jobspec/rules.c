#include "runtime/formats/jobspec/rules.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const jobspec_keys[] = {"version", "resources", "tasks", "attributes", NULL};
const char *const jobspec_resource_keys[] = {"type", "count", "unit",  "label", "id", "exclusive",
                                             "with", "edge",  "where", "per",   NULL};
const char *const jobspec_range_keys[] = {"min", "max", "operator", "operand", NULL};
const char *const jobspec_test_keys[] = {"key", "op", "value", NULL};
const char *const jobspec_task_keys[] = {"command",    "slot",   "count",     "distribution",
                                         "attributes", "script", "resources", NULL};
const char *const jobspec_task_count_keys[] = {"per_slot", "per_resource", "total", NULL};
const char *const jobspec_per_resource_keys[] = {"type", "count", NULL};
const char *const jobspec_attribute_keys[] = {"system", "user", NULL};
const char *const jobspec_constraint_keys[] = {"and", "or", "not", "properties", "hostlist", "ranks", NULL};
const char *const jobspec_comparisons[] = {"==", "!=", "<", "<=", ">", ">=", NULL};

static bool take(const char **at, char expected)
{
    bool found = **at == expected;
    *at += found;
    return found;
}

static bool take_number(const char **at, uint64_t *number)
{
    if (**at < '1' || **at > '9')
        return false;
    char *end;
    errno = 0;
    *number = (uint64_t)strtoll(*at, &end, 10);
    *at = end;
    return errno == 0;
}

bool jobspec_parse_range(const char *text, jslm_count *count)
{
    const char *at = text;
    *count = (jslm_count){.kind = JSLM_COUNT_RANGE, .op = '+', .operand = 1};
    bool bracketed = take(&at, '[');
    if (!take_number(&at, &count->min))
        return false;
    if (take(&at, '-')) {
        if (!take_number(&at, &count->max))
            return false;
    } else if (!take(&at, '+')) {
        *count = (jslm_count){.kind = JSLM_COUNT_EXACT, .min = count->min};
    }
    if (count->kind == JSLM_COUNT_RANGE && take(&at, ':')) {
        if (!take_number(&at, &count->operand))
            return false;
        if (at[0] == ':' && jobspec_is_step_operator(at[1])) {
            count->op = at[1];
            at += 2;
        }
    }
    return (!bracketed || take(&at, ']')) && !*at;
}

const char *jobspec_range_fault(int64_t min, int64_t max, char step_operator, int64_t step)
{
    if (min < 1)
        return "a range starts at 1 or more";
    if (max && max < min)
        return "the range ends below its start";
    if (step < 1)
        return "a range's step is 1 or more";
    if (step_operator != '+' && step < 2)
        return "a step of `*` or `^` needs 2 or more to grow";
    if (step_operator == '^' && min < 2)
        return "a range with a `^` step starts at 2 or more";
    return NULL;
}

bool jobspec_is_amount(const char *text)
{
    static const char units[][5] = {"B",   "KB",  "MB",  "GB", "TB", "PB", "KiB",  "MiB",
                                    "GiB", "TiB", "PiB", "W",  "kW", "MW", "Mbps", "Gbps"};
    const char *suffix = text + strspn(text, "0123456789.");
    if (suffix == text || *text == '.' || strchr(text, '.') != strrchr(text, '.'))
        return false;
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (strcmp(units[i], suffix) == 0)
            return true;
    return false;
}

JobspecIdKind jobspec_id_kind(const char *id, jslm_id_range *run)
{
    jslm_idset ids = {0};
    jslm_status status = jslm_idset_parse(id, &ids, NULL);
    bool is_run = status == JSLM_OK && ids.range_count == 1;
    *run = is_run ? *ids.ranges : (jslm_id_range){0};
    jslm_idset_free(&ids);
    if (is_run)
        return run->first == run->last ? ID_NUMBER : ID_RUN;
    if (status == JSLM_NO_MEMORY)
        return ID_NO_MEMORY;
    return status != JSLM_OK && !strpbrk(id, "[,") ? ID_NAME : ID_OTHER;
}

static const char *numbered(char name[NUMBERED_NAME_SIZE], const char *stem, uint32_t number)
{
    if (number == 1)
        return stem;
    snprintf(name, NUMBERED_NAME_SIZE, "%s-%u", stem, number);
    return name;
}

const char *jobspec_default_label(char name[NUMBERED_NAME_SIZE], uint32_t number)
{
    return numbered(name, "default", number);
}

const char *jobspec_script_name(char name[NUMBERED_NAME_SIZE], uint32_t number)
{
    return numbered(name, "script", number);
}
