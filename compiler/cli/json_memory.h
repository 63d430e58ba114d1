/* Memory for jansson, which makes and drops a few hundred small blocks for each job that is written. */
#ifndef JSL_CLI_JSON_MEMORY_H
#define JSL_CLI_JSON_MEMORY_H

/* Like json_use_checked_allocator, but keeps some freed blocks at hand. For a process of one thread. */
void json_use_recycling_allocator(void);

#endif
