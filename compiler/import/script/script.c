/* Cuts a script into lines, and reads it in the dialect of the scheduler whose directives it has. */
#include "compiler/import/script/script.h"

#include <ctype.h>
#include <strings.h>

#include "compiler/import/format.h"
#include "compiler/import/listed.h"
#include "compiler/import/script/dialect.h"
#include "compiler/syntax/encoding.h"

typedef struct {
    const char *system;
    const Dialect *dialect; /* NULL if such scripts are refused */
    const char *marker;     /* of those: an option follows it */
} Scheduler;

static const Scheduler schedulers[] = {
    {"Slurm", &slurm_dialect, NULL},
    {"Flux", &flux_dialect, NULL},
    {"PBS", NULL, "#PBS"},
    {"LSF", NULL, "#BSUB"},
    {"Grid Engine", NULL, "#$"},
    {"Cobalt", NULL, "#COBALT"},
    {"OAR", NULL, "#OAR"},
    {"Moab or Bridge", NULL, "#MSUB"},
    {"Fujitsu's PJM", NULL, "#PJM"},
    {"NQS", NULL, "#QSUB"},
    {"NQS", NULL, "#@$"},
    {"HyperQueue", NULL, "#HQ"},
    {"Donau", NULL, "#DSUB"},
    {"OpenCCS", NULL, "#CCS"},
};

/* Its directives are `# @ keyword = value`. */
static const Scheduler load_leveler = {"LoadLeveler", NULL, "# @"};

static bool is_for_load_leveler(const char *line)
{
    const char *at = *line == '#' ? line + 1 + strspn(line + 1, " \t") : line;
    if (at == line || *at++ != '@')
        return false;
    at += strspn(at, " \t");
    static const char *const keywords[] = {"job_type",       "job_name", "wall_clock_limit",
                                           "class",          "node",     "total_tasks",
                                           "tasks_per_node", "output",   "error"};
    size_t length = script_name_length(at);
    for (size_t i = 0; i < LENGTH_OF(keywords); i++)
        if (length == strlen(keywords[i]) && strncasecmp(at, keywords[i], length) == 0)
            return at[length + strspn(at + length, " \t")] == '=';
    return false;
}

/* `line` may go on beyond its newline. */
static const Scheduler *scheduler_of(const char *line)
{
    for (const Scheduler *each = schedulers; each < schedulers + LENGTH_OF(schedulers); each++) {
        const char *rest =
            each->marker && starts_with(line, each->marker) ? line + strlen(each->marker) : NULL;
        if (each->dialect ? each->dialect->marker_length(line) > 0 : rest && rest[strspn(rest, " \t")] == '-')
            return each;
    }
    return is_for_load_leveler(line) ? &load_leveler : NULL;
}

/* Among the opening comments, a word in capitals and then an option is the directive of some scheduler. */
static const Scheduler *scheduler_in(const Script *script, const ScriptLine *line)
{
    static const char *const remarks[] = {"#TODO", "#NOTE", "#FIXME", "#XXX", "#USAGE", "#SLURM", NULL};
    const Scheduler *known = scheduler_of(line->text);
    if (known || *line->text != '#' || (script->first_command && line > script->first_command))
        return known;
    size_t length = 1 + strspn(line->text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_");
    const char *marker = arena_strndup(script->arena, line->text, length);
    const char *option = line->text + length + strspn(line->text + length, " \t");
    size_t dashes = strspn(option, "-");
    if (length < 3 || option == line->text + length || !dashes || dashes > 2 ||
        !isalpha((unsigned char)option[dashes]) || is_listed(remarks, marker))
        return NULL;
    return arena_copy(script->arena, &(Scheduler){"another scheduler", NULL, marker}, sizeof(Scheduler));
}

static bool is_command(const char *line)
{
    return !strchr("#\n", line[strspn(line, " \t\r\v\f")]);
}

bool is_batch_script(const Source *source)
{
    const char *text = source->text + source_start(source);
    /* In UTF-16 it is still taken for a script, so that the error names its encoding. */
    if (starts_with(text, "#!") || starts_with(text, "\xFF\xFE#") ||
        (source->length > 3 && memcmp(source->text, "\xFE\xFF\0#", 4) == 0))
        return true;
    /* A jobspec may hold a script, so in what looks like one only the opening comments count. */
    bool is_document = input_format(source->text, source->length) != FORMAT_JSL;
    for (const char *line = text; *line; line += *line == '\n') {
        if (scheduler_of(line))
            return true;
        if (is_document && is_command(line))
            return false;
        line = strchrnul(line, '\n');
    }
    return false;
}

void script_cut_lines(Script *script)
{
    const Source *source = script->source;
    for (size_t start = source_start(source), next; start < source->length; start = next) {
        size_t end = start + strcspn(source->text + start, "\n");
        next = end + 1;
        while (end > start && source->text[end - 1] == '\r')
            end--;
        PUSH(script->arena, script->lines,
             (ScriptLine){.text = arena_strndup(script->arena, source->text + start, end - start),
                          .span = source_span(source, start, end)});
    }
    EACH (line, script->lines)
        if (!script->first_command && is_command(line->text))
            script->first_command = line;
}

/* The first dialect that is read, or Slurm's; or NULL, having refused a script that opens with only others.
 */
static const Dialect *choose_dialect(const Script *script)
{
    const ScriptLine *foreign = NULL;
    EACH (line, script->lines) {
        const Scheduler *scheduler = scheduler_in(script, line);
        if (foreign && line == script->first_command)
            break;
        if (scheduler && scheduler->dialect)
            return scheduler->dialect;
        if (scheduler && !foreign)
            foreign = line;
    }
    if (!foreign)
        return &slurm_dialect;
    const Scheduler *refused = scheduler_in(script, foreign);
    add_advice(report(script->diagnostics, E_FORMAT, foreign->span,
                      "this is a script for %s, whose `%s` directives jsl does not import", refused->system,
                      refused->marker),
               "write the request in a `batch`, with `script \"PATH\"` for this file; or turn the directives "
               "into `#SBATCH` or `# flux:` lines");
    return NULL;
}

static void warn_of_other_dialects(const Script *script)
{
    Map seen = {0};
    EACH (line, script->lines) {
        const Scheduler *other = line->is_taken ? NULL : scheduler_in(script, line);
        if (!other || other->dialect == script->dialect || map_get(&seen, other->system))
            continue;
        map_put(script->arena, &seen, other->system, line);
        add_advice(report(script->diagnostics, W_IGNORED_DIRECTIVE, line->span,
                          "this script is read as one for %s, so its %s directives are not applied",
                          script->dialect->system,
                          other->marker && !scheduler_of(line->text)
                              ? arena_printf(script->arena, "`%s`", other->marker)
                              : other->system),
                   "they stay in the script as comments; add to the batch what they ask for");
    }
}

void import_script(const Source *source, Diagnostics *diagnostics, Text *out)
{
    Script script = {.source = source,
                     .diagnostics = diagnostics,
                     .earlier_errors = diagnostics->errors,
                     .arena = diagnostics->arena};
    if (!check_encoding(source, diagnostics))
        return;
    script_cut_lines(&script);
    script.dialect = choose_dialect(&script);
    if (!script.dialect)
        return;
    ScriptComponents components = script_read_directives(&script);
    script.dialect->translate(&script, &components);
    warn_of_other_dialects(&script);
    if (!script_has_errors(&script))
        script_write(&script, out);
    diagnostics_sort(diagnostics);
}

Span script_span(const ScriptLine *line, const char *start, size_t length)
{
    uint32_t offset = line->span.start + (uint32_t)(start - line->text);
    return (Span){line->span.origin, offset, offset + (uint32_t)length};
}
