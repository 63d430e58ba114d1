/* The programs in the workspace's folders. */
#include <dirent.h>

#include "compiler/lsp/workspace/state.h"

/* A workspace may be a home folder, with a million files of results in it. */
enum { DEEPEST_FOLDER = 16, MOST_ENTRIES = 200000 };

typedef struct {
    Request *request;
    Map found; /* paths, by identity */
    size_t entries;
} Survey;

static void survey_folder(Survey *survey, const char *folder, int depth)
{
    Arena *arena = survey->request->arena;
    DIR *entries = opendir(folder);
    for (const struct dirent *entry;
         entries && survey->entries++ < MOST_ENTRIES && (entry = readdir(entries));) {
        const char *name = entry->d_name;
        bool is_program = same_text(strrchr(name, '.'), ".jsl") && entry->d_type != DT_DIR;
        bool may_be_folder = entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN;
        if (*name == '.' || same_text(name, "node_modules") || (!is_program && !may_be_folder))
            continue;
        const char *path = arena_printf(arena, "%s/%s", folder, name);
        if (is_program)
            map_put(arena, &survey->found, path_identity(survey->request->server, arena, path), path);
        else if (depth < DEEPEST_FOLDER)
            survey_folder(survey, path, depth + 1);
    }
    if (entries)
        closedir(entries);
}

void each_workspace_file(Request *request, void (*visit)(Request *, Analysis *, void *), void *context)
{
    Server *server = request->server;
    for (Document *document = server->documents; document; document = document->next)
        if (!is_library_file(request->arena, document->path))
            visit(request, document_analysis(server, document), context);
    Survey survey = {.request = request};
    for (void *at = json_object_iter(server->folders); at && server->options.uses_system;
         at = json_object_iter_next(server->folders, at))
        survey_folder(&survey, json_object_iter_key(at), 0);
    if (survey.entries > MOST_ENTRIES)
        tell_user(server, "the workspace has more than %d files, and the rest were not searched",
                  MOST_ENTRIES);
    EACH (file, survey.found.entries) {
        Analysis *analysis = document_identified(server, file->key)
                                 ? NULL
                                 : analysis_of_file(server, file->value, EFFORT_QUICK);
        if (analysis)
            visit(request, analysis, context);
        analysis_free(analysis);
    }
}
