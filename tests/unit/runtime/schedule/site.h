/* A small cluster with queues, and jobs on their way through its gate to a schedule. */
#ifndef JSL_TESTS_SCHEDULE_SITE_H
#define JSL_TESTS_SCHEDULE_SITE_H

#include "jslmatch.h"

enum { SITE_HOSTS = 6 };

/* n[0-1] have 4 cores and the others 8; each has 2 GPUs and 16 GiB. */
jslm_builder *site_builder(void);
jslm_cluster *site_with(jslm_queue queue);
/* The job is written as for sketch_plan, and `queue` may be NULL. The plan lies in `bytes`. */
jslm_plan site_plan(const char *job, const char *queue, jslm_buffer *bytes);

#endif
