/* The words that configure a job. One row a word feeds the compiler, its messages and the editor. */
#ifndef JSL_EVAL_SETTINGS_SETTING_H
#define JSL_EVAL_SETTINGS_SETTING_H

#include "compiler/eval/form.h"
#include "compiler/eval/jobs/draft.h"

/* How deep in a job a statement may stand. */
typedef enum { REACH_JOB, REACH_RESOURCE, REACH_TASK } Reach;

typedef struct Setting Setting;
typedef void Apply(const Scope *scope, const Statement *statement, Place *place, const Setting *setting);

struct Setting {
    const char *name;
    Form form;
    Reach reach;
    Apply *apply;
    size_t field; /* the offset in a Job, for settings that share a function */
    const char *doc;
};

/* The settings in turn, then NULL. */
const Setting *setting_at(size_t index);
const Setting *setting_named(const char *name);

/* single.c */
Apply apply_text, apply_path, apply_output, apply_duration, apply_preemption, apply_inheritance, apply_signal,
    apply_require, apply_option;
/* keyed.c */
Apply apply_env, apply_unset, apply_attr;
void merge_attribute(const Scope *scope, const Statement *statement, Place *place, Attributes *attributes);
/* batch.c */
Apply apply_limit, apply_retry, apply_service, apply_ready, apply_config, apply_outer_text;
/* reservation.c */
Apply apply_start, apply_members, apply_within;
bool evaluate_time(const Scope *scope, const Expr *expr, const Setting *setting, double *seconds);
/* command.c */
Apply apply_task, apply_tasks, apply_distribution;
/* embed.c */
Apply apply_script, apply_file;
/* software.c */
Apply apply_setup, apply_container_command;
/* dependency.c */
Apply apply_not_before, apply_dependency;

#endif
