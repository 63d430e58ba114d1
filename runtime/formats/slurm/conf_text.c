/* slurm.conf as text: comments, continued lines, quotes and Include. */
#include <ctype.h>
#include <errno.h>
#include <glob.h>
#include <strings.h>
#include <sys/stat.h>

#include "runtime/formats/slurm/parts.h"
#include "runtime/util/utf8.h"

enum { MAX_DEPTH = 32, MAX_INCLUDES = 10000, MOST_MEBIBYTES = 1024 };

#define BLANKS " \t\r\f\v"

typedef struct File {
    const char *path;
    const struct File *includer;
    struct stat identity;
    unsigned depth;
} File;

typedef struct {
    SlurmConf *conf;
    const char *main_path, *cluster_name;
    unsigned include_count;
} Splitter;

/* Without its comments, escapes and line breaks. */
typedef struct {
    jslm_buffer text;
    jslm_buffer positions; /* one for each byte */
} Line;

static bool split_text(Splitter *splitter, const char *text, const File *file);

bool slurm_load(Input *input, jslm_buffer *text, ClusterError *error)
{
    if (!input_read_all(input, "file", MOST_MEBIBYTES, text, error))
        return false;
    Input whole = {.chunk = text->data, .position = {1, 1}};
    if (strlen(text->data) < text->length)
        return cluster_fail(error, CLUSTER_INVALID, input_position(&whole, strlen(text->data)),
                            "the file holds a NUL byte");
    if (!strchr(text->data, '\n')) /* then its lines end in CR alone */
        for (char *at = text->data; (at = strchr(at, '\r'));)
            *at = '\n';
    return true;
}

/* A copy that lasts as long as the conf; NULL when out of memory. */
static char *keep(SlurmConf *conf, const char *text)
{
    char *copy = strdup(text);
    if (copy && buffer_append(&conf->blocks, (const void *)&copy, sizeof copy))
        return copy;
    free(copy);
    cluster_fail_memory(conf->error);
    return NULL;
}

/* ---- Lines -------------------------------------------------------------------------------------------- */

/* Moves past one line of the file. Sets `goes_on` if it ends in a backslash, before any comment. */
static bool append_line(Line *line, const char **text, uint32_t number, bool *goes_on)
{
    const char *at = *text;
    bool ok = true;
    *goes_on = false;
    for (jslm_position position = {number, 1}; ok && !strchr("#\n", *at); at++) {
        if (*at == '\\') {
            const char *after = at + 1 + strspn(at + 1, BLANKS);
            *goes_on = strchr("#\n", *after) && at[1] != '#';
            if (*goes_on)
                break;
            at++;
            position.column++;
        }
        ok = buffer_append(&line->text, at, 1) && RECORD_ADD(line->positions, position);
        position.column += !utf8_is_continuation(at[1]);
    }
    at += strcspn(at, "\n");
    *text = at + (*at == '\n');
    return ok;
}

/* Ends a word with a NUL, and returns what follows it. */
static char *cut(char *end)
{
    bool is_last = !*end;
    *end = '\0';
    return end + !is_last;
}

/* Blanks may stand around the `=`, and within quotes. */
static char *cut_field(char *at, SlurmField *field)
{
    char *key_end = at + strcspn(at, "=" BLANKS), *equals = key_end + strspn(key_end, BLANKS);
    char *value = *equals == '=' ? equals + 1 + strspn(equals + 1, BLANKS) : NULL;
    field->key = at;
    if (!value || !*value)
        return cut(at + strcspn(at, BLANKS));
    *key_end = '\0';
    char *quote = *value == '"' ? strchr(value + 1, '"') : NULL;
    bool is_quoted = quote && strchr(BLANKS, quote[1]);
    field->value = value + is_quoted;
    return cut(is_quoted ? quote : value + strcspn(value, BLANKS));
}

/* ---- Include ------------------------------------------------------------------------------------------ */

static bool split_open_file(Splitter *splitter, FILE *stream, const File *file)
{
    ClusterError *error = splitter->conf->error;
    Input input = {.file = stream};
    jslm_buffer text = {0};
    bool ok = input_open(&input, error) && slurm_load(&input, &text, error);
    if (!ok)
        snprintf(error->file, sizeof error->file, "%s", file->path);
    input_close(&input);
    ok = ok && (!text.data || split_text(splitter, text.data, file));
    jslm_buffer_free(&text);
    return ok;
}

static bool include_file(Splitter *splitter, const SlurmField *line, const char *path, const File *includer)
{
    ClusterError *error = splitter->conf->error;
    File file = {.path = keep(splitter->conf, path), .includer = includer, .depth = includer->depth + 1};
    if (!file.path || stat(path, &file.identity) != 0)
        return slurm_fail(error, line, "cannot include %.200s: %s", path, strerror(errno));
    if (!S_ISREG(file.identity.st_mode))
        return slurm_fail(error, line, "cannot include %.200s: it is not a plain file", path);
    for (const File *open = includer; open; open = open->includer)
        if (open->identity.st_dev == file.identity.st_dev && open->identity.st_ino == file.identity.st_ino)
            return slurm_fail(error, line, "%.200s includes itself", path);
    if (file.depth > MAX_DEPTH || ++splitter->include_count > MAX_INCLUDES)
        return slurm_fail(error, line, "Include is over the limit of %d files, %d deep", MAX_INCLUDES,
                          MAX_DEPTH);
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return slurm_fail(error, line, "cannot include %.200s: %s", path, strerror(errno));
    bool ok = split_open_file(splitter, stream, &file);
    fclose(stream);
    return ok;
}

/* The pattern for `name` in the folder of the file `beside`, with the cluster's name for each %c. */
static void write_pattern(Writer *writer, const char *beside, const char *name, const char *cluster_name)
{
    for (const char *at = beside; *name != '/' && strchr(at, '/'); at++) {
        write_text(writer, strchr("*?[\\", *at) ? "\\" : "");
        write_bytes(writer, at, 1);
    }
    for (const char *mark; (mark = strstr(name, "%c")); name = mark + strlen("%c")) {
        write_bytes(writer, name, (size_t)(mark - name));
        for (const char *at = cluster_name; *at; at++)
            write_bytes(writer, &(char){(char)tolower((unsigned char)*at)}, 1);
    }
    write_text(writer, name);
}

/* Slurm looks beside slurm.conf, whichever file has the line. Failing that, we look beside that file. */
static bool include(Splitter *splitter, const SlurmField *line, const File *file)
{
    ClusterError *error = splitter->conf->error;
    if (!splitter->main_path)
        return slurm_fail(error, line, "Include cannot be followed from here; give the path of slurm.conf");
    if (strstr(line->value, "%c") && !splitter->cluster_name)
        return slurm_fail(error, line, "%%c needs a ClusterName before it");
    const char *const besides[] = {splitter->main_path, file->path};
    jslm_buffer pattern = {0};
    glob_t found = {0};
    int result = GLOB_NOMATCH;
    for (size_t i = 0; i < 2 && result == GLOB_NOMATCH; i++) {
        pattern.length = 0;
        Writer writer = writer_open(&pattern);
        write_pattern(&writer, besides[i], line->value, splitter->cluster_name);
        result = writer.failed ? GLOB_NOSPACE : glob(pattern.data, 0, NULL, &found);
    }
    if (result == GLOB_NOSPACE)
        cluster_fail_memory(error);
    else if (result != 0 && !strchr(line->value, '*'))
        include_file(splitter, line, pattern.data, file); /* to say why not */
    for (size_t i = 0; result == 0 && i < found.gl_pathc && cluster_ok(error); i++)
        include_file(splitter, line, found.gl_pathv[i], file);
    globfree(&found);
    jslm_buffer_free(&pattern);
    return cluster_ok(error);
}

/* ---- Files -------------------------------------------------------------------------------------------- */

static bool split_line(Splitter *splitter, const Line *line, const File *file)
{
    SlurmConf *conf = splitter->conf;
    char *text = keep(conf, line->text.data);
    for (char *at = text; at && *(at += strspn(at, BLANKS));) {
        SlurmField field = {.position = RECORDS(line->positions, jslm_position)[at - text],
                            .file = file->includer ? file->path : NULL};
        bool is_first = at == text + strspn(text, BLANKS);
        at = cut_field(at, &field);
        if (is_first && !field.value && strcasecmp(field.key, "Include") == 0) {
            field.value = at += strspn(at, BLANKS);
            at = cut(at + strcspn(at, BLANKS));
            if (!*field.value || at[strspn(at, BLANKS)])
                return slurm_fail(conf->error, &field, "Include takes the name of one file");
            return include(splitter, &field, file);
        }
        if (field.value && strcasecmp(field.key, "ClusterName") == 0)
            splitter->cluster_name = field.value;
        if (!RECORD_ADD(conf->fields, field))
            return cluster_fail_memory(conf->error);
    }
    return text && cluster_append(conf->error, &conf->fields, &(SlurmField){0}, sizeof(SlurmField));
}

static bool split_text(Splitter *splitter, const char *text, const File *file)
{
    Line line = {0};
    bool ok = true, goes_on;
    for (uint32_t number = 1; ok && *text; number++) {
        ok = append_line(&line, &text, number, &goes_on) || cluster_fail_memory(splitter->conf->error);
        if (ok && line.text.length && !(goes_on && *text)) {
            ok = split_line(splitter, &line, file);
            line.text.length = line.positions.length = 0;
        }
    }
    jslm_buffer_free(&line.text);
    jslm_buffer_free(&line.positions);
    return ok;
}

bool slurm_conf_split(SlurmConf *conf, const char *text, const char *path)
{
    File file = {.path = path};
    if (path && stat(path, &file.identity) != 0)
        file.identity = (struct stat){0};
    return split_text(&(Splitter){.conf = conf, .main_path = path}, text, &file);
}

void slurm_conf_free(SlurmConf *conf)
{
    for (uint32_t i = 0; i < RECORD_COUNT(conf->blocks, char *); i++)
        free(RECORDS(conf->blocks, char *)[i]);
    jslm_buffer_free(&conf->blocks);
    jslm_buffer_free(&conf->fields);
}
