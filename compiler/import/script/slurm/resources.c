/* Writes a request as nodes and slots, leaving implied what can be. */
#include "compiler/import/script/slurm/parts.h"
#include "compiler/target/slurm/slurm.h"

enum { LONGEST_JOINED = 80 };

/* A statement, and perhaps its block. */
typedef struct Item {
    const char *text;
    ScriptLine *line;
    VECTOR(struct Item *) inside;
} Item;

static Item *add_item(Arena *arena, Item *outer, const ScriptOption *from, const char *text)
{
    Item *item = NEW(arena, Item);
    *item = (Item){.text = text, .line = from ? from->line : NULL};
    PUSH(arena, outer->inside, item);
    return item;
}

static void add_amounts(const Script *script, Item *outer, SbatchAmount gpus, SbatchAmount memory,
                        const char *per)
{
    Arena *arena = script->arena;
    bool is_whole = memory.count % 1024 == 0;
    const char *test =
        gpus.model ? arena_printf(arena, " where model == %s", spell_string(script->arena, gpus.model)) : "";
    if (gpus.count)
        add_item(arena, outer, gpus.option,
                 *per ? arena_printf(arena, "gpu %lld%s%s", (long long)gpus.count, per, test)
                      : arena_printf(arena, "%s%s", spell_counted(arena, "gpu", gpus.count), test));
    if (memory.count)
        add_item(arena, outer, memory.option,
                 arena_printf(arena, "memory %lld%s%s",
                              (long long)(is_whole ? memory.count / 1024 : memory.count),
                              is_whole ? "GiB" : "MiB", per));
}

static void add_task(const Script *script, Item *outer, const SbatchRequest *request)
{
    add_item(script->arena, outer, request->cores.option,
             spell_counted(script->arena, "core", request->cores.count));
    add_amounts(script, outer, request->task_gpus, request->task_memory, "");
}

static void add_nodes(const Script *script, Item *outer, const SbatchRequest *request, bool is_alone)
{
    Arena *arena = script->arena;
    int64_t nodes = request->nodes.count, tasks = request->tasks.count;
    bool is_implied = is_alone && tasks == nodes;
    /* Nodes that name no core are taken whole; with memory alone that would draw a warning. */
    bool is_whole = is_implied && request->exclusive && request->cores.count <= 1 &&
                    !request->task_gpus.count && !request->task_memory.count && !request->node_memory.count;
    const char *count = request->most_nodes <= nodes ? spell_counted(arena, "node", nodes)
                        : request->node_counts       ? arena_printf(arena, "node %s", request->node_counts)
                                               : arena_printf(arena, "node %lld..%lld", (long long)nodes,
                                                              (long long)request->most_nodes);
    Item *node =
        add_item(arena, outer, request->nodes.option,
                 request->exclusive && !is_whole ? arena_printf(arena, "%s exclusive", count) : count);
    if (tasks % nodes)
        add_task(script,
                 add_item(arena, node, request->tasks.option,
                          arena_printf(arena, "slot %lld total", (long long)tasks)),
                 request);
    else if (!is_implied)
        add_task(script,
                 add_item(arena, node, request->tasks.option, spell_counted(arena, "slot", tasks / nodes)),
                 request);
    else if (!is_whole)
        add_task(script, node, request);
    add_amounts(script, node, request->node_gpus, request->node_memory, "");
}

/* A component has no `per node` of its own, so it is given one node, which is what Slurm tries first. */
static void add_request(const Script *script, Item *outer, SbatchRequest *request, bool is_alone)
{
    Arena *arena = script->arena;
    if (!is_alone && !request->nodes.count && (request->node_gpus.count || request->node_memory.count))
        request->nodes.count = request->most_nodes = 1;
    if (request->nodes.count) {
        add_nodes(script, outer, request, is_alone);
    } else if (request->tasks.count > 1 || !is_alone) {
        add_task(
            script,
            add_item(arena, outer, request->tasks.option, spell_counted(arena, "slot", request->tasks.count)),
            request);
        add_amounts(script, outer, request->node_gpus, request->node_memory, " per node");
    } else {
        add_task(script, outer, request);
        add_amounts(script, outer, request->node_gpus, request->node_memory, "");
    }
}

/* The item on one line; or NULL if it is long or deep, or if its parts have comments to keep. */
static const char *joined(Arena *arena, const Item *item)
{
    const char *text = item->text;
    EACH (inner, item->inside) {
        if ((*inner)->inside.count ||
            ((*inner)->line && (*inner)->line != item->line && (*inner)->line->comment))
            return NULL;
        text = arena_printf(arena, "%s%s %s", text, inner == item->inside.items ? " {" : ";", (*inner)->text);
    }
    return !item->inside.count              ? text
           : strlen(text) <= LONGEST_JOINED ? arena_printf(arena, "%s }", text)
                                            : NULL;
}

static void say_items(Script *script, const Item *outer)
{
    EACH (item, outer->inside) {
        const char *text = joined(script->arena, *item);
        script_say(script, (*item)->line, "%s%s", text ? text : (*item)->text, text ? "" : " {");
        if (!text) {
            say_items(script, *item);
            script_say(script, NULL, "}");
        }
    }
}

/* The options that were said, so that Slurm gets them again and no others. */
static const char *spell_names(const Sbatch *sbatch, const SbatchRequest *request)
{
    const char *names = NULL;
    for (const char *const *name = slurm_request_options; *name; name++) {
        const ScriptOption *option = script_option(&sbatch->options, *name);
        bool is_idle = option && (same_text(*name, "--export")
                                      ? strcasecmp(option->value, "ALL") == 0
                                      : starts_with(*name, "--g") && !request->task_gpus.count &&
                                            !request->node_gpus.count);
        if (option && option->is_done && !is_idle)
            names = slurm_joined(sbatch->script->arena, names, ' ', *name);
    }
    return names ? names : "";
}

const char *sbatch_say_resources(const Sbatch *sbatch, bool is_alone)
{
    SbatchRequest request = sbatch_request(sbatch);
    Item all = {0};
    add_request(sbatch->script, &all, &request, is_alone);
    /* One core is what a batch gets that asks for nothing. */
    if (all.inside.count > 1 || !same_text(all.inside.items[0]->text, "core") || request.cores.option ||
        request.tasks.option)
        say_items(sbatch->script, &all);
    const char *names = spell_names(sbatch, &request);
    if (request.other_gres) {
        ScriptOption *gres = script_option(&sbatch->options, "--gres");
        gres->value = request.other_gres;
        gres->is_done = false;
    }
    return names;
}
