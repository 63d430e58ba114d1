/* The bound on `retry`, in a program and in a jobspec. Flux is given each attempt in advance, as a job. */
#ifndef JSL_EVAL_SETTINGS_RETRY_H
#define JSL_EVAL_SETTINGS_RETRY_H

enum { MAX_RETRIES = 100 };

#endif
