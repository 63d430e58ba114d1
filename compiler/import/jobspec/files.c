/* The RFC 37 files of a jobspec, and the scripts among them. */
#include <sys/stat.h>

#include "compiler/base/base64.h"
#include "compiler/import/jobspec/parts.h"

static const char *decode(Arena *arena, const json_t *entry, size_t *size)
{
    const json_t *encoding = json_object_get(entry, "encoding"), *data = json_object_get(entry, "data");
    *size = json_string_length(data);
    if (!data && !encoding)
        return "";
    if (json_is_string(data) && same_text(json_string_value(encoding), "utf-8"))
        return arena_strdup(arena, json_string_value(data));
    if (!json_is_string(data) || !same_text(json_string_value(encoding), "base64"))
        return NULL;
    const char *bytes = base64_decode(arena, json_string_value(data), size);
    /* The NUL after them lets text be used as a string. */
    return bytes ? memcpy(arena_alloc(arena, *size + 1), bytes, *size) : NULL;
}

bool read_file(Arena *arena, const Field *entry, EmbeddedFile *file)
{
    json_int_t mode = json_integer_value(json_object_get(entry->value, "mode"));
    const json_t *size = json_object_get(entry->value, "size");
    size_t known = 1 + (size != NULL) + (json_object_get(entry->value, "data") ? 2 : 0);
    if ((mode != (S_IFREG | 0600) && mode != (S_IFREG | 0700)) || json_object_size(entry->value) != known)
        return false;
    *file = (EmbeddedFile){
        .name = arena_strdup(arena, entry->key), .executable = mode & S_IXUSR, .span = field_span(entry)};
    file->data = decode(arena, entry->value, &file->size);
    return file->data &&
           (!size || (json_is_integer(size) && json_integer_value(size) == (json_int_t)file->size));
}

/* Each part of the path is a name, and no folder on it is an entry of its own, which might be a link. */
static bool stays_in_folder(const json_t *files, const char *name)
{
    for (const char *part = name;; part++) {
        size_t length = strcspn(part, "/");
        if (length <= 2 && strspn(part, ".") >= length)
            return false;
        part += length;
        if (!*part || json_object_getn(files, name, (size_t)(part - name)))
            return !*part;
    }
}

static void find_script(const Map *files, Task *task)
{
    if (!task->command.count || !starts_with(task->command.items[0], IN_JOB_FOLDER) || task->script)
        return;
    const EmbeddedFile *file = map_get(files, task->command.items[0] + strlen(IN_JOB_FOLDER));
    if (file && file->executable)
        task->script = file->name;
}

void lift_files(JobReading *reading, const Field *files)
{
    Job *job = reading->job;
    if (!json_is_object(files->value))
        return;
    EACH_FIELD (entry, files) {
        EmbeddedFile file;
        if (!is_taken(reading, &entry) && stays_in_folder(files->value, entry.key) &&
            read_file(reading->arena, &entry, &file)) {
            PUSH(reading->arena, job->files, file);
            take_attribute(reading, &entry);
        }
    }
    Map by_name = {0};
    EACH (file, job->files)
        map_put(&reading->scratch, &by_name, file->name, file);
    EACH (task, job->tasks)
        find_script(&by_name, task);
}

void embed_script(JobReading *reading, const Field *text, Task *task)
{
    Arena *arena = reading->arena;
    const char *script = expect_text(text);
    if (!script)
        return;
    if (!script[strspn(script, " \t\r\n")])
        field_error(text, "must not be empty");
    if (!starts_with(script, "#!"))
        script = arena_printf(arena, "#!/bin/bash\n%s", script);
    do
        task->script =
            arena_strdup(arena, jobspec_script_name((char[NUMBERED_NAME_SIZE]){0}, ++reading->scripts));
    while (system_member(reading, "files", task->script));
    PUSH(arena, task->command, arena_printf(arena, IN_JOB_FOLDER "%s", task->script));
    PUSH(arena, reading->job->files,
         (EmbeddedFile){task->script, script, strlen(script), true, field_span(text)});
}
