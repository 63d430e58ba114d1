/* A policy as people name it. */
#ifndef JSL_RUNTIME_SCHEDULE_POLICY_NAME_H
#define JSL_RUNTIME_SCHEDULE_POLICY_NAME_H

#include <string.h>

#include "jslmatch.h"

#define POLICY_NAMES "low, high, best-fit, attr:NAME or attr:-NAME"

/* NULL names the default. The attribute lies in `name`; if the name fails for lack of one, it is "". */
static inline bool policy_named(const char *name, jslm_policy *policy)
{
    static const char *const names[] = {
        [JSLM_LOWEST_FIRST] = "low", [JSLM_HIGHEST_FIRST] = "high", [JSLM_BEST_FIT] = "best-fit"};
    for (size_t kind = 0; kind < sizeof names / sizeof *names; kind++) {
        *policy = (jslm_policy){.api = JSLM_API, .kind = (jslm_policy_kind)kind};
        if (!name || strcmp(name, names[kind]) == 0)
            return true;
    }
    if (strncmp(name, "attr:", strlen("attr:")) != 0)
        return false;
    name += strlen("attr:");
    policy->kind = JSLM_BY_ATTRIBUTE;
    policy->descending = *name == '-';
    policy->attribute = name + policy->descending;
    return *policy->attribute;
}

#endif
