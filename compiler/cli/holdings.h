/* What a job was given, in words for a person. */
#ifndef JSL_CLI_HOLDINGS_H
#define JSL_CLI_HOLDINGS_H

#include "compiler/base/text.h"
#include "jslmatch.h"

/*
 * "2 slots on n[0-1]: 16 cores, 64 GiB memory", then which cores and GPUs, a line for each run of hosts that
 * hold the same ones. Those lines are indented by `indent`.
 */
void text_add_holdings(Text *text, const jslm_cluster *cluster, const jslm_allocation *allocation,
                       size_t indent);

#endif
