#include <stdlib.h>

#include "compiler/base/disk.h"
#include "compiler/base/limits.h"
#include "compiler/compile.h"
#include "compiler/eval/clusters/cluster.h"
#include "compiler/eval/settings/setting.h"
#include "compiler/lsp/workspace/state.h"

/* What a keystroke may cost. A program that needs more is finished by a worker. */
enum { SWEEP_SAMPLE = 16, QUICK_STEPS = 500000, QUICK_STEPS_PER_BYTE = 32, QUICK_STEPS_PER_SHEET_BYTE = 4 };

/* The buffer is not copied: an analysis is freed before any file that it has read changes. */
static Source *buffer_source(Arena *arena, const Document *document)
{
    Source *source = source_new(arena, document->path, text_string(&document->text), document->text.length);
    source->identity = document->identity;
    return source;
}

static const Source *load(void *context, Arena *arena, const char *path, const char **why)
{
    Analysis *analysis = context;
    path = rooted_path(analysis->server, arena, path);
    const char *identity = path_identity(analysis->server, arena, path);
    const Document *document = document_identified(analysis->server, identity);
    PUSH(arena, analysis->paths, identity);
    if (!same_text(path, identity))
        PUSH(arena, analysis->paths, link_identity(analysis->server, arena, path));
    if (document)
        return buffer_source(arena, document);
    const Loader *loader = &analysis->server->options.loader;
    const Source *saved = loader->load(loader->context, arena, path, why);
    if (!saved)
        return NULL;
    /* An editor will not count the byte-order mark of a program that it opens. */
    uint32_t start = same_text(strrchr(path, '.'), ".jsl") ? source_start(saved) : 0;
    Source *source = source_new(arena, strstr(path, "./") ? identity : arena_strdup(arena, path),
                                saved->text + start, saved->length - start);
    source->identity = identity;
    return source;
}

static Strings glob(void *context, Arena *arena, const char *folder, const char *pattern, const char **why)
{
    Analysis *analysis = context;
    Server *server = analysis->server;
    if (!server->options.uses_system)
        return server->options.loader.glob(server->options.loader.context, arena, folder, pattern, why);
    folder = *pattern == '/' ? folder : rooted_path(server, arena, folder);
    const char *fixed = arena_printf(arena, "%s%.*s", folder, (int)strcspn(pattern, "*?[\\"), pattern);
    PUSH(arena, analysis->searched, path_identity(server, arena, path_beside(arena, fixed, ".")));
    return disk_glob(arena, folder, pattern, why);
}

static void drop_limit_errors(Diagnostics *diagnostics)
{
    uint32_t kept = 0;
    EACH (diagnostic, diagnostics->list)
        if ((*diagnostic)->code != E_LIMIT)
            diagnostics->list.items[kept++] = *diagnostic;
    diagnostics->list.count = kept;
}

static void analyse(Analysis *analysis, Effort effort)
{
    bool quickly = effort == EFFORT_QUICK;
    const Choices *choices = &analysis->server->choices;
    uint64_t steps = QUICK_STEPS + (uint64_t)QUICK_STEPS_PER_BYTE * analysis->source->length;
    CompileOptions options = {.loader = {load, analysis, glob},
                              .defines = &(Defines){.arena = &analysis->arena, .values = choices->defines},
                              .spent_steps = quickly && steps < MAX_STEPS ? MAX_STEPS - steps : 0,
                              .insight = &analysis->insight};
    analysis->insight.sweep_sample = quickly ? SWEEP_SAMPLE : 0;
    analysis->insight.steps_per_file_byte = quickly ? QUICK_STEPS_PER_SHEET_BYTE : 0;
    analysis->program = compile(analysis->source, &options, &analysis->diagnostics);
    analysis->tree = analysis->insight.module->tree;
    if (quickly && analysis->insight.halted)
        drop_limit_errors(&analysis->diagnostics);
}

static Analysis *empty_analysis(Server *server)
{
    Analysis *analysis = checked_realloc(NULL, sizeof *analysis);
    *analysis = (Analysis){.server = server, .diagnostics.arena = &analysis->arena};
    return analysis;
}

Analysis *analysis_of_file(Server *server, const char *path, Effort effort)
{
    Analysis *analysis = empty_analysis(server);
    const char *why;
    analysis->source = load(analysis, &analysis->arena, path, &why);
    if (!analysis->source) {
        analysis_free(analysis);
        return NULL;
    }
    analyse(analysis, effort);
    return analysis;
}

Analysis *analysis_of_document(Server *server, const Document *document, Effort effort)
{
    Analysis *analysis = empty_analysis(server);
    PUSH(&analysis->arena, analysis->paths, document->identity);
    analysis->source = buffer_source(&analysis->arena, document);
    analyse(analysis, effort);
    return analysis;
}

bool analysis_is_partial(const Analysis *analysis)
{
    return analysis->insight.sampled || analysis->insight.halted;
}

static bool is_setting(const char *word)
{
    return setting_named(word) || cluster_word_named(word);
}

Index *index_respelled(Arena *arena, const Analysis *analysis, const Respelling *respelling)
{
    return index_build(arena, analysis->insight.module, is_setting, respelling);
}

const Index *index_of(Analysis *analysis)
{
    if (!analysis->index)
        analysis->index = index_respelled(&analysis->arena, analysis, NULL);
    return analysis->index;
}

const Occurrences *occurrences_of(Analysis *analysis)
{
    return &index_of(analysis)->own->occurrences;
}

const Occurrence *occurrence_at(Analysis *analysis, uint32_t offset)
{
    return occurrence_in(occurrences_of(analysis), offset);
}

void analysis_free(Analysis *analysis)
{
    if (analysis)
        arena_free(&analysis->arena);
    free(analysis);
}
