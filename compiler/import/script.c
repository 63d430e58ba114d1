/* Cuts a script into lines, and hands it to the reader of the scheduler whose directives it has. */
#include "compiler/import/script.h"

#include "compiler/import/flux_directives_script.h"
#include "compiler/import/format.h"
#include "compiler/import/sbatch.h"
#include "compiler/import/script_parts.h"
#include "compiler/syntax/encoding.h"

typedef struct {
    const char *system, *marker;
    bool (*is_directive)(const char *line); /* NULL if it is the marker and an option */
    void (*read)(Script *script);           /* NULL if such scripts are refused */
} Dialect;

/* The first is also that of a script with no directives. */
static const Dialect dialects[] = {
    {"Slurm", "#SBATCH", is_sbatch_directive, read_sbatch},
    {"Flux", "# flux:", is_flux_directive, read_flux_script},
    {"PBS", "#PBS", NULL, NULL},
    {"LSF", "#BSUB", NULL, NULL},
    {"Grid Engine", "#$", NULL, NULL},
    {"Cobalt", "#COBALT", NULL, NULL},
};

/* `line` may go on beyond its newline. */
static const Dialect *dialect_of(const char *line)
{
    for (const Dialect *dialect = dialects; dialect < dialects + LENGTH_OF(dialects); dialect++) {
        const char *rest = starts_with(line, dialect->marker) ? line + strlen(dialect->marker) : NULL;
        if (dialect->is_directive ? dialect->is_directive(line) : rest && rest[strspn(rest, " \t")] == '-')
            return dialect;
    }
    return NULL;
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
        if (dialect_of(line))
            return true;
        if (is_document && is_command(line))
            return false;
        line = strchrnul(line, '\n');
    }
    return false;
}

static void cut_lines(Script *script)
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

/* The first dialect that can be read; or NULL, having refused a script that opens with only others. */
static const Dialect *choose_dialect(const Script *script)
{
    const ScriptLine *foreign = NULL;
    EACH (line, script->lines) {
        const Dialect *dialect = dialect_of(line->text);
        if (foreign && line == script->first_command)
            break;
        if (dialect && dialect->read)
            return dialect;
        if (dialect && !foreign)
            foreign = line;
    }
    if (!foreign)
        return dialects;
    const Dialect *refused = dialect_of(foreign->text);
    add_advice(report(script->diagnostics, E_FORMAT, foreign->span,
                      "this is a script for %s, whose `%s` directives jsl does not import", refused->system,
                      refused->marker),
               "write the request in a `batch`, with `script \"PATH\"` for this file; or turn the directives "
               "into `#SBATCH` or `# flux:` lines");
    return NULL;
}

static void warn_of_other_dialects(const Script *script, const Dialect *chosen)
{
    bool seen[LENGTH_OF(dialects)] = {0};
    EACH (line, script->lines) {
        const Dialect *other = line->is_taken ? NULL : dialect_of(line->text);
        if (!other || other == chosen || seen[other - dialects])
            continue;
        seen[other - dialects] = true;
        add_advice(report(script->diagnostics, W_IGNORED_DIRECTIVE, line->span,
                          "this script is read as one for %s, so its %s directives are not applied",
                          chosen->system, other->system),
                   "they stay in the script as comments; add to the batch what they ask for");
    }
}

void import_script(const Source *source, Diagnostics *diagnostics, Text *out)
{
    Script script = {.source = source, .diagnostics = diagnostics, .arena = diagnostics->arena};
    size_t errors = diagnostics->errors;
    if (!check_encoding(source, diagnostics))
        return;
    cut_lines(&script);
    const Dialect *dialect = choose_dialect(&script);
    if (!dialect)
        return;
    dialect->read(&script);
    warn_of_other_dialects(&script, dialect);
    if (diagnostics->errors == errors)
        script_write(&script, out);
    diagnostics_sort(diagnostics);
}

Span script_span(const ScriptLine *line, const char *start, size_t length)
{
    uint32_t offset = line->span.start + (uint32_t)(start - line->text);
    return (Span){line->span.origin, offset, offset + (uint32_t)length};
}
