/* Between the editor's URIs and the compiler's paths. */
#include <ctype.h>
#include <limits.h>
#include <stdlib.h>

#include "compiler/lsp/workspace/state.h"

const char *uri_path(Arena *arena, const char *uri)
{
    const char *at = starts_with(uri, "file://localhost/") ? uri + strlen("file://localhost")
                     : starts_with(uri, "file:///")        ? uri + strlen("file://")
                     : starts_with(uri, "file:/") && !starts_with(uri, "file://") ? uri + strlen("file:")
                                                                                  : NULL;
    if (!at)
        return uri;
    Text path = {0};
    for (; *at; at++) {
        bool is_escape = *at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]) &&
                         !starts_with(at, "%00");
        text_add_char(&path, (char)(is_escape ? strtol((char[]){at[1], at[2], '\0'}, NULL, 16) : *at));
        at += is_escape ? 2 : 0;
    }
    return text_finish(&path, arena);
}

const char *path_uri(Arena *arena, const char *path)
{
    Text uri = {0};
    text_add(&uri, *path == '/' ? "file://" : "file:///");
    for (const unsigned char *at = (const unsigned char *)path; *at; at++)
        text_printf(&uri, isalnum(*at) || strchr("/-._~", *at) ? "%c" : "%%%02X", *at);
    return text_finish(&uri, arena);
}

static const char *real_path(Arena *arena, const char *path)
{
    char real[PATH_MAX];
    return realpath(path, real) ? arena_strdup(arena, real) : NULL;
}

const char *link_identity(const Server *server, Arena *arena, const char *path)
{
    if (!server->options.uses_system || *path != '/' || strlen(path) >= PATH_MAX)
        return arena_strdup(arena, path);
    /* Folders that do not exist keep their names, beneath the nearest that does. */
    for (size_t at = strlen(path) - 1; at > 0; at--) {
        const char *folder = path[at] == '/' ? real_path(arena, arena_strndup(arena, path, at)) : NULL;
        if (folder)
            return arena_printf(arena, "%s%s", folder[1] ? folder : "", path + at);
    }
    return arena_strdup(arena, path);
}

const char *path_identity(const Server *server, Arena *arena, const char *path)
{
    const char *real = server->options.uses_system && *path == '/' ? real_path(arena, path) : NULL;
    return real ? real : link_identity(server, arena, path);
}

const char *rooted_path(const Server *server, Arena *arena, const char *path)
{
    if (*path == '/' || !server->options.uses_system || document_identified(server, path))
        return path;
    const char *folder = json_object_iter_key(json_object_iter(server->folders));
    folder = folder ? folder : real_path(arena, ".");
    return folder ? arena_printf(arena, "%s/%s", folder, path) : path;
}
