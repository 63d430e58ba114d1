/* A job's embedded files, its directory and its streams. */
#include "compiler/base/base64.h"
#include "compiler/target/launcher/launcher.h"

/* One word a line, so that a person can read the file in the script. */
static void add_lines(const Launcher *launcher, const EmbeddedFile *file, Text *out)
{
    const char *end = file->data + file->size, *newline;
    bool ends_in_newline = file->size && end[-1] == '\n';
    text_add(out, ends_in_newline ? "printf '%s\\n'" : "printf %s \"$(printf '%s\\n'");
    for (const char *line = file->data; line < end; line = newline + 1) {
        newline = memchr(line, '\n', (size_t)(end - line));
        newline = newline ? newline : end;
        text_add(out, launcher->shell == SHELL_BASH ? " \\\n        " : " ");
        shell_add_word(out, launcher->shell, arena_strndup(launcher->arena, line, (size_t)(newline - line)));
    }
    text_add(out, ends_in_newline ? "" : ")\"");
}

void launcher_add_file(const Launcher *launcher, const EmbeddedFile *file, Text *out)
{
    text_add(out, "    ");
    if (utf8_valid_prefix(file->data, file->size) == file->size) {
        add_lines(launcher, file, out);
    } else {
        text_add(out, "printf %s ");
        text_add_base64(out, file->data, file->size);
        text_add(out, " | base64 -d");
    }
    text_add(out, " |\n        jsl_write_file");
    shell_add_argument(out, launcher->shell, file->name);
    text_add(out, file->executable ? " 700 || return\n" : " 600 || return\n");
}

void launcher_add_files(const Launcher *launcher, Text *out)
{
    EACH (file, launcher->job->files)
        launcher_add_file(launcher, file, out);
}

Strings stream_path_parts(Arena *arena, const Job *job, const char *pattern)
{
    Strings parts = {0};
    Text part = {0};
    while (*pattern) {
        if (starts_with(pattern, "{{id}}")) {
            PUSH(arena, parts, text_finish(&part, arena));
            pattern += strlen("{{id}}");
        } else if (starts_with(pattern, "{{name}}")) {
            text_add(&part, job_name(job));
            pattern += strlen("{{name}}");
        } else {
            text_add_char(&part, *pattern++);
        }
    }
    PUSH(arena, parts, text_finish(&part, arena));
    return parts;
}

void launcher_add_path(const Launcher *launcher, const char *pattern, Text *out)
{
    Strings parts = stream_path_parts(launcher->arena, launcher->job, pattern);
    EACH (part, parts) {
        text_add(out, part > parts.items ? "\"$JSL_JOB_ID\"" : "");
        if (**part || parts.count == 1)
            shell_add_word(out, launcher->shell, *part);
    }
}

/* It is opened for appending, so that both streams can go to one file. */
static void add_output(const Launcher *launcher, int descriptor, const char *pattern, OutputFiles files,
                       Text *out)
{
    text_add(out, "    ");
    if (!files.appends) {
        text_add(out, files.is_retried ? "[ -n \"${jsl_is_again-}\" ] || true >" : "true >");
        launcher_add_path(launcher, pattern, out);
        text_add(out, " && ");
    }
    text_printf(out, "exec %d>>", descriptor);
    launcher_add_path(launcher, pattern, out);
}

void launcher_add_outputs(const Launcher *launcher, OutputFiles files, Text *out)
{
    const char *directory = launcher->job->cwd.text;
    if (directory) {
        text_add(out, *directory == '/' ? "    cd " : "    cd ./");
        shell_add_word(out, launcher->shell, directory);
        text_add(out, " || return\n");
    }
    if (files.output) {
        add_output(launcher, 1, files.output, files, out);
        text_add(out, files.error ? " || return\n" : " 2>&1 || return\n");
    }
    if (files.error) {
        add_output(launcher, 2, files.error, files, out);
        text_add(out, " || return\n");
    }
}
