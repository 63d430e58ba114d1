/* A reservation as the settings of `scontrol create reservation`. */
#include <time.h>

#include "compiler/target/rewrite.h"
#include "compiler/target/slurm/options.h"

static const char *name_list(Arena *arena, const Strings *names)
{
    const char *list = NULL;
    EACH (name, *names)
        list = slurm_joined(arena, list, ',', *name);
    return list;
}

static void add_reserved_amounts(const Emitter *emitter, const Job *reservation, const SlurmShape *shape,
                                 Options *options)
{
    int64_t nodes = 0, cores = 0;
    bool whole = false, exact = shape->parts.count == 1;
    EACH (part, shape->parts) {
        nodes = saturating_sum(nodes, part->nodes ? part->nodes : part->units == 1);
        cores = saturating_sum(cores, saturating_product(part->units, part->cores));
        whole |= part->exclusive;
        exact &= !part->gpus && !part->node_gpus && !part->memory && !part->node_memory;
    }
    if (!exact)
        report_loss(emitter, (Loss){"shape", "only the nodes and cores are counted", reservation->span},
                    "a reservation of more than one kind of node or slot, or of GPUs or memory");
    options_add_number(options, "NodeCnt", nodes);
    options_add_number(options, "CoreCnt", whole ? 0 : cores);
}

void slurm_add_reservation(const Emitter *emitter, const Job *reservation, Text *out)
{
    Options options = {.before = " '", .after = "'"};
    SlurmShape shape = slurm_shape(emitter, reservation);
    SlurmConstraint constraint = slurm_constraint(emitter, reservation, &shape);
    const Window *window = reservation->window;
    char start[64] = "";
    struct tm parts;
    if (gmtime_r(&(time_t){(time_t)window->start.seconds}, &parts) &&
        strftime(start, sizeof start, "%FT%T", &parts))
        options_add_text(&options, "StartTime", start);
    options_add_time(&options, "Duration", reservation->duration.seconds);
    add_reserved_amounts(emitter, reservation, &shape, &options);
    options_add_text(&options, "Nodes", constraint.only_hosts);
    options_add_text(&options, "Features", constraint.features);
    options_add_text(&options, "PartitionName", reservation->queue.text);
    options_add_text(&options, "Accounts", reservation->bank.text);
    options_add_text(&options, "Users", name_list(emitter->scratch, &window->users));
    options_add_text(&options, "Groups", name_list(emitter->scratch, &window->groups));
    /* Slurm's nearest to "anyone". It must be a user, which to newer Slurms `nobody` is not. */
    if (!window->users.count && !window->groups.count && !reservation->bank.text)
        options_add_text(&options, "Users", "-daemon");
    text_add(out, text_string(&options.text));
    EACH (option, reservation->options)
        if (same_text(option->target, "slurm"))
            slurm_add_word(out, option->text);
    text_free(&options.text);
}
