/* Reads `--policy`, and hands it to the runtime. */
#include "compiler/cli/policy.h"

#include <string.h>

#include "compiler/cli/message.h"

static const char *const names[] = {
    [JSLM_LOWEST_FIRST] = "low",
    [JSLM_HIGHEST_FIRST] = "high",
    [JSLM_BEST_FIT] = "best-fit",
};

static Status read_attribute(const Arguments *arguments, const char *name, jslm_policy *policy)
{
    policy->kind = JSLM_BY_ATTRIBUTE;
    policy->descending = *name == '-';
    policy->attribute = name + policy->descending;
    if (*policy->attribute)
        return STATUS_OK;
    return wrong_call(arguments->command, NULL,
                      "`--policy attr:%s` needs the name of an attribute, as in `attr:%sefficiency`", name,
                      name);
}

Status policy_read(const Arguments *arguments, jslm_policy *policy)
{
    const char *value = flag_value(arguments, FLAG_POLICY);
    *policy = (jslm_policy){.api = JSLM_API};
    if (!value)
        return STATUS_OK;
    if (strncmp(value, "attr:", strlen("attr:")) == 0)
        return read_attribute(arguments, value + strlen("attr:"), policy);
    for (size_t kind = 0; kind < sizeof names / sizeof *names; kind++) {
        policy->kind = (jslm_policy_kind)kind;
        if (strcmp(value, names[kind]) == 0)
            return STATUS_OK;
    }
    return wrong_call(arguments->command, NULL,
                      "`--policy` takes low, high, best-fit, attr:NAME or attr:-NAME, not `%s`", value);
}

Status policy_apply(const Arguments *arguments, const jslm_policy *policy, jslm_workspace *workspace)
{
    jslm_error error;
    jslm_status status = jslm_workspace_set_policy(workspace, policy, &error);
    if (status == JSLM_NO_MEMORY)
        out_of_memory();
    if (status == JSLM_OK)
        return STATUS_OK;
    return wrong_call(arguments->command, NULL, "`--policy %s`: %s", flag_value(arguments, FLAG_POLICY),
                      error.message);
}
