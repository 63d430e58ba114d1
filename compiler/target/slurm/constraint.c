/* Turns `require` into the features and host lists that Slurm can take. */
#include "compiler/target/slurm/slurm.h"
#include "jslmatch.h"

/* Appends properties joined by `and` and `or`, if that is all there is. Slurm nests no parentheses. */
static bool add_features(Text *text, const json_t *constraint, char outer, bool in_parentheses)
{
    const json_t *any = json_object_get(constraint, "or"), *all = json_object_get(constraint, "and");
    const json_t *operands = any ? any : all ? all : json_object_get(constraint, "properties");
    size_t count = json_array_size(operands);
    char joint = any ? '|' : '&';
    bool wraps = count > 1 && outer && outer != joint;
    if (!count || json_object_size(constraint) != 1 || (wraps && in_parentheses))
        return false;
    text_add(text, wraps ? "(" : "");
    for (size_t i = 0; i < count; i++) {
        const json_t *operand = json_array_get(operands, i);
        const char *name = json_string_value(operand);
        if (i)
            text_add_char(text, joint);
        if (name && slurm_is_plain(name))
            text_add(text, name);
        else if (!add_features(text, operand, (char)(count > 1 ? joint : outer), in_parentheses || wraps))
            return false;
    }
    text_add(text, wraps ? ")" : "");
    return true;
}

static const char *hosts_of(const json_t *constraint)
{
    const json_t *lists = json_object_get(constraint, "hostlist");
    const char *hosts = json_array_size(lists) == 1 ? json_string_value(json_array_get(lists, 0)) : NULL;
    return hosts && *hosts && !hosts[strspn(hosts, SHELL_PLAIN "[]")] ? hosts : NULL;
}

static bool add_constraint(Arena *arena, const json_t *constraint, bool is_alone, SlurmConstraint *sum)
{
    const json_t *all = json_object_get(constraint, "and"), *negated = json_object_get(constraint, "not");
    if (all) {
        bool done = true;
        for (size_t i = 0; i < json_array_size(all); i++)
            done &= add_constraint(arena, json_array_get(all, i), false, sum);
        return done;
    }
    const char *excluded = json_array_size(negated) == 1 ? hosts_of(json_array_get(negated, 0)) : NULL;
    if (excluded) {
        sum->excluded_hosts = slurm_joined(arena, sum->excluded_hosts, ',', excluded);
        return true;
    }
    if (hosts_of(constraint) && !sum->only_hosts) {
        sum->only_hosts = hosts_of(constraint);
        return true;
    }
    Text text = {0};
    bool done = add_features(&text, constraint, is_alone ? '\0' : '&', false);
    const char *features = text_finish(&text, arena);
    if (done)
        sum->features = slurm_joined(arena, sum->features, '&', features);
    return done;
}

SlurmConstraint slurm_constraint(const Emitter *emitter, const Job *job, const SlurmShape *shape)
{
    SlurmConstraint sum = {0};
    EACH (requirement, job->requirements) {
        Loss loss = {"require", "that part is left out", requirement->span};
        if (!add_constraint(emitter->scratch, requirement->constraint, job->requirements.count == 1, &sum))
            add_advice(report_loss(emitter, loss, "this `require`"),
                       "it takes properties joined by `and` and `or`, one `host:`, and `not host:`");
        if (sum.only_hosts && shape->parts.count > 1) {
            report_loss(emitter, loss, "`host:` for a heterogeneous job");
            sum.only_hosts = NULL;
        }
        if (sum.excluded_hosts && job->kind == JOB_RESERVATION) {
            report_loss(emitter, loss, "`not host:` for a reservation");
            sum.excluded_hosts = NULL;
        }
    }
    size_t count;
    jslm_error error;
    if (sum.only_hosts && shape->parts.count &&
        jslm_hostlist_count(sum.only_hosts, &count, &error) == JSLM_OK)
        sum.takes_all_hosts =
            (int64_t)count == shape->parts.items->nodes && (int64_t)count == shape->parts.items->most_nodes;
    return sum;
}
