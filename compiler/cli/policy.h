/* The `--policy` flag. */
#ifndef JSL_CLI_POLICY_H
#define JSL_CLI_POLICY_H

#include "compiler/cli/command.h"
#include "runtime/include/jslmatch.h"

#define POLICY_HELP "what to prefer: low (the default), high, best-fit, attr:NAME or attr:-NAME"

/* Complains unless the flag is absent or names a policy. */
Status policy_read(const Arguments *arguments, jslm_policy *policy);
/* Complains if the policy makes no sense on the workspace's cluster. */
Status policy_apply(const Arguments *arguments, const jslm_policy *policy, jslm_workspace *workspace);

#endif
