#include <stdlib.h>

#include "compiler/base/limits.h"
#include "compiler/compile.h"
#include "compiler/lsp/state.h"

/* What a keystroke may cost. A program that needs more is finished by a worker. */
enum { SWEEP_SAMPLE = 16, QUICK_STEPS = 500000, QUICK_STEPS_PER_BYTE = 32 };

typedef struct {
    Server *server;
    Analysis *analysis;
} Reading;

/* The buffer is not copied: an analysis is freed before any file that it has read changes. */
static Source *buffer_source(Arena *arena, const Document *document)
{
    Source *source = source_new(arena, document->path, text_string(&document->text), document->text.length);
    source->identity = document->identity;
    return source;
}

static const Source *load(void *context, Arena *arena, const char *path, const char **why)
{
    const Reading *reading = context;
    path = rooted_path(reading->server, arena, path);
    const char *identity = path_identity(reading->server, arena, path);
    const Document *document = document_identified(reading->server, identity);
    PUSH(arena, reading->analysis->paths, identity);
    if (!same_text(path, identity))
        PUSH(arena, reading->analysis->paths, link_identity(reading->server, arena, path));
    if (document)
        return buffer_source(arena, document);
    const Loader *loader = &reading->server->options.loader;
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

static void drop_limit_errors(Diagnostics *diagnostics)
{
    uint32_t kept = 0;
    EACH (diagnostic, diagnostics->list)
        if ((*diagnostic)->code != E_LIMIT)
            diagnostics->list.items[kept++] = *diagnostic;
    diagnostics->list.count = kept;
}

static void analyse(Reading *reading, bool quickly)
{
    Analysis *analysis = reading->analysis;
    const Choices *choices = &reading->server->choices;
    uint64_t steps = QUICK_STEPS + (uint64_t)QUICK_STEPS_PER_BYTE * analysis->source->length;
    CompileOptions options = {.loader = {load, reading},
                              .defines = &(Defines){.arena = &analysis->arena, .values = choices->defines},
                              .spent_steps = quickly && steps < MAX_STEPS ? MAX_STEPS - steps : 0,
                              .insight = &analysis->insight};
    analysis->insight.sweep_sample = quickly ? SWEEP_SAMPLE : 0;
    analysis->diagnostics.arena = &analysis->arena;
    analysis->program = compile(analysis->source, &options, &analysis->diagnostics);
    analysis->tree = analysis->insight.module->tree;
    if (quickly && analysis->insight.halted)
        drop_limit_errors(&analysis->diagnostics);
}

static Analysis *empty_analysis(void)
{
    return memset(checked_realloc(NULL, sizeof(Analysis)), 0, sizeof(Analysis));
}

static Analysis *analyse_file(Server *server, const char *path, bool quickly)
{
    Reading reading = {server, empty_analysis()};
    const char *why;
    reading.analysis->source = load(&reading, &reading.analysis->arena, path, &why);
    if (!reading.analysis->source) {
        analysis_free(reading.analysis);
        return NULL;
    }
    analyse(&reading, quickly);
    return reading.analysis;
}

Analysis *analysis_new(Server *server, const char *path)
{
    return analyse_file(server, path, true);
}

static Analysis *analyse_document(Server *server, const Document *document, bool quickly)
{
    Analysis *analysis = empty_analysis();
    PUSH(&analysis->arena, analysis->paths, document->identity);
    analysis->source = buffer_source(&analysis->arena, document);
    analyse(&(Reading){server, analysis}, quickly);
    return analysis;
}

Analysis *analysis_of_document(Server *server, const Document *document)
{
    return analyse_document(server, document, true);
}

Analysis *analysis_of_whole_document(Server *server, const Document *document)
{
    return analyse_document(server, document, false);
}

Analysis *analysis_in_full(Server *server, const char *path)
{
    return analyse_file(server, path, false);
}

bool analysis_is_partial(const Analysis *analysis)
{
    return analysis->insight.sampled || analysis->insight.halted;
}

void analysis_free(Analysis *analysis)
{
    if (analysis)
        arena_free(&analysis->arena);
    free(analysis);
}
