/* Read-only copies of the standard library, in a folder named by its contents, for an editor to open. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "compiler/eval/stdlib.h"
#include "compiler/lsp/workspace/state.h"

#define FOLDER_START "/jsl/stdlib-"

static const char *library_folder(Arena *arena)
{
    uint32_t digest = 0;
    for (const BuiltinModule *module = builtin_modules; module->name; module++)
        for (size_t i = 0; i < module->length; i++)
            digest = digest * 31 + (unsigned char)module->text[i];
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (!cache || *cache != '/')
        cache = home && *home == '/' ? arena_printf(arena, "%s/.cache", home) : "";
    return arena_printf(arena, "%s" FOLDER_START "%08" PRIx32, cache, digest);
}

static void write_copy(Arena *arena, const char *path, const Source *module)
{
    char *draft = arena_printf(arena, "%s.XXXXXX", path);
    for (char *slash = draft; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(draft, 0700);
        *slash = '/';
    }
    int descriptor = mkstemp(draft);
    if (descriptor < 0)
        return;
    bool written = write(descriptor, module->text, module->length) == (ssize_t)module->length &&
                   fchmod(descriptor, 0444) == 0;
    if (close(descriptor) != 0 || !written || rename(draft, path) != 0)
        unlink(draft);
}

const char *library_file(const Server *server, Arena *arena, const Source *module)
{
    const char *folder = library_folder(arena);
    const char *path =
        arena_printf(arena, "%s/%.*s.jsl", folder, (int)strlen(module->name) - 2, module->name + 1);
    if (server->options.uses_system && !starts_with(folder, FOLDER_START) && access(path, F_OK) != 0)
        write_copy(arena, path, module);
    return path;
}

bool is_library_file(Arena *arena, const char *path)
{
    return strstr(path, FOLDER_START) && starts_with(path, library_folder(arena));
}
