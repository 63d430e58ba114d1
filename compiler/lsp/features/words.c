#include "compiler/lsp/features/words.h"

/* clang-format off */
static const WordDoc words[] = {
    {"job", WORD_DECLARATION, "job NAME [for x in VALUES, ...] { ... }",
     "A job: what it needs, what it runs and what it waits for. Its command runs once for each task."},
    {"batch", WORD_DECLARATION, "batch NAME [for x in VALUES, ...] { ... }",
     "A job whose command runs once, on the first node, with the whole allocation to use. Instead of a command "
     "it may hold jobs, which run inside that allocation."},
    {"param", WORD_DECLARATION, "param NAME = DEFAULT",
     "A value that `-D NAME=VALUE` overrides. It keeps the type of its default."},
    {"template", WORD_DECLARATION, "template NAME(a, b = DEFAULT) { ... }",
     "Holds statements, which a call such as `NAME(4, b = 2)` puts in its place. It may not call itself."},
    {"use", WORD_DECLARATION, "use std.MODULE\nuse \"PATH\"",
     "Brings in that file's types, values, templates and defaults, but not those of the files that it uses."},
    {"defaults", WORD_DECLARATION, "defaults { ... }",
     "Settings for the jobs of this file and of the files that use it. A job's or a template's own beat them."},
    {"type", WORD_DECLARATION, "type NAME [{ within TYPE, ...; pool bytes; subsystem NAME }]",
     "Declares a type of resource."},
    {"subsystem", WORD_DECLARATION, "subsystem NAME [{ flow }]",
     "Declares another graph than containment, in which `via` asks for links."},
    {"cluster", WORD_DECLARATION, "cluster NAME { ... }",
     "Describes a machine, for matching and for checking that jobs fit. Its counts multiply inward."},
    {"reservation", WORD_DECLARATION, "reservation NAME { start \"TIME\"; duration 12h; ... }",
     "Holds its resources for that window, or with `not-before` the earliest. A job `within` it runs only there."},

    {"let", WORD_ANYWHERE, "let NAME = VALUE",
     "Names a value for the rest of its block. At the top of a file, every job and template sees it."},
    {"if", WORD_ANYWHERE, "if CONDITION { ... } else { ... }",
     "Chooses statements when the program is compiled. They stand in its place, so a `let` among them outlives it."},

    {"run", WORD_IN_JOB, "run PROGRAM ARGUMENT...",
     "The command of each task: an argument list that no shell sees. `\\(expr)` inserts a value."},
    {"after", WORD_IN_JOB, "after [any | failed | started | ready] JOB, ...",
     "Waits for other jobs; with no condition, until they have succeeded. A string is the id of a job already "
     "submitted."},
    {"via", WORD_IN_JOB, "via SUBSYSTEM TARGET [where TEST] [{ ... }]",
     "A link in another graph than containment, from the resource of this block. To a label, all link to that "
     "same one; to a type, each links to some resource of it."},

    {"within", WORD_IN_TYPE, "within TYPE, ...",
     "The type stands in one of these, or in whatever they may stand in. Without it, anywhere."},
    {"pool", WORD_IN_TYPE, "pool [bytes | watts | bps]", "The type is an amount, and holds nothing."},
    {"subsystem", WORD_IN_TYPE, "subsystem NAME", "The type belongs to that graph rather than to containment."},
    {"flow", WORD_IN_SUBSYSTEM, "flow",
     "The subsystem's pools are drawn along the whole supply path. An amount on an outer level is a budget."},

    {"bytes", WORD_MEASURE, "pool bytes", "Amounts are sizes, such as `32GiB`."},
    {"watts", WORD_MEASURE, "pool watts", "Amounts are power, such as `400W`."},
    {"bps", WORD_MEASURE, "pool bps", "Amounts are bandwidth, such as `10Gbps`."},

    {"as", WORD_MODIFIER, "TYPE [COUNT] as LABEL", "Names this resource within its job, so that `via` can lead to it."},
    {"exclusive", WORD_MODIFIER, "TYPE [COUNT] exclusive",
     "The resource, and all that is beneath it, belongs to the job alone."},
    {"shared", WORD_MODIFIER, "TYPE [COUNT] shared", "Other jobs may use the resource too, even if it is in a slot."},
    {"where", WORD_MODIFIER, "TYPE [COUNT] where KEY == VALUE [and ...]",
     "Only resources whose attributes pass the tests: `==`, `!=`, `<`, `<=`, `>` or `>=`. Strings order as versions."},
    {"total", WORD_MODIFIER, "slot COUNT total\ntasks COUNT total",
     "That many in all, rather than that many in each resource above."},
    {"per", WORD_MODIFIER, "TYPE COUNT per node\ntasks COUNT per TYPE",
     "Of a resource: that much on each node that the job's slots land on. Of tasks: that many for each slot, or for "
     "each of a type in or above the slot."},
    {"or", WORD_MODIFIER, "slot { ... } or slot { ... }", "Takes the first alternative that fits."},

    {"for", WORD_PHRASE, "job NAME for x in VALUES, y in VALUES { ... }` or `[VALUE for x in LIST if CONDITION]",
     "A sweep: one job for each combination, the last variable moving fastest. In brackets, a list of them."},
    {"in", WORD_PHRASE, "for x in VALUES", "The list or range whose members the variable takes in turn."},
    {"else", WORD_PHRASE, "if CONDITION { ... } else { ... }", "The statements to take when the condition is false."},
    {"from", WORD_PHRASE, "file \"NAME\" from \"PATH\"", "Embeds that file, which is relative to this source."},
    {"on", WORD_PHRASE, "properties \"NAME\" on \"HOSTS\"\nqueue \"NAME\" on \"HOSTS\"",
     "Only those hosts have the properties, or are in the queue."},

    {"any", WORD_CONDITION, "after any JOB", "Waits until the job has ended, however it did."},
    {"failed", WORD_CONDITION, "after failed JOB", "Waits until the job has failed. If it succeeds, this one is skipped."},
    {"started", WORD_CONDITION, "after started JOB", "Waits until the job has started."},
    {"ready", WORD_CONDITION, "after ready JOB", "In a batch: waits until the job's `ready` command succeeds."},

    {"and", WORD_OPERATOR, "A and B", "True if both are. After `where`, joins tests that must all pass."},
    {"or", WORD_OPERATOR, "A or B", "True if either is."},
    {"not", WORD_OPERATOR, "not A", "True if its operand is false."},
    {"by", WORD_OPERATOR, "FIRST..LAST by STEP",
     "The step of a range: `by 2` adds, `by *2` multiplies and `by ^2` raises to that power."},

    {"true", WORD_CONSTANT, "true", "The boolean that holds."},
    {"false", WORD_CONSTANT, "false", "The boolean that does not hold."},
    {"unlimited", WORD_CONSTANT, "duration unlimited", "No time limit."},
};

static const char *const unit_names[][2] = {
    {"B", "Bytes"}, {"KB", "Kilobytes"}, {"MB", "Megabytes"}, {"GB", "Gigabytes"}, {"TB", "Terabytes"},
    {"PB", "Petabytes"}, {"KiB", "Kibibytes (Slurm's `K`)"}, {"MiB", "Mebibytes (Slurm's `M`)"},
    {"GiB", "Gibibytes (Slurm's `G`)"}, {"TiB", "Tebibytes (Slurm's `T`)"}, {"PiB", "Pebibytes"},
    {"W", "Watts"}, {"kW", "Kilowatts"}, {"MW", "Megawatts"},
    {"Mbps", "Megabits a second"}, {"Gbps", "Gigabits a second"},
    {"ms", "Milliseconds"}, {"s", "Seconds"}, {"m", "Minutes"}, {"h", "Hours"}, {"d", "Days"},
};
/* clang-format on */

const WordDoc *word_doc_at(size_t index)
{
    return index < LENGTH_OF(words) ? &words[index] : NULL;
}

const WordDoc *word_doc_named(const char *name, WordRole role)
{
    for (size_t i = 0; i < LENGTH_OF(words); i++)
        if (words[i].role == role && same_text(words[i].name, name))
            return &words[i];
    return NULL;
}

const char *unit_doc(Arena *arena, const Unit *unit)
{
    const char *name = unit->name;
    for (size_t i = 0; i < LENGTH_OF(unit_names); i++)
        if (same_text(unit_names[i][0], unit->name))
            name = unit_names[i][1];
    if (!unit->smaller)
        return arena_printf(arena, "%s.", name);
    return arena_printf(arena, "%s: %d %s.", name, (int)(unit->scale / unit_named(unit->smaller)->scale),
                        unit->smaller);
}
