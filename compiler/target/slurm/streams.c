/*
 * Which of a job's output files Slurm opens, and which the script does. Slurm opens all that it can of an
 * imported batch: only then does it make their folders, and say in them that time or memory ran out.
 */
#include "compiler/base/json.h"
#include "compiler/target/slurm/options.h"

enum { WIDEST_INDEX = 10 };

static bool is_imported(const Job *job)
{
    return slurm_spelling(job, 0) != NULL;
}

/* A folder that differs from job to job would split their array. */
static bool slurm_enters_folder(const Job *job)
{
    const Jobs *peers = job->sweep ? &job->sweep->jobs : NULL;
    return job->cwd.text && is_imported(job) && slurm_is_quotable(job->cwd.text) &&
           (!peers || (same_text(job->cwd.text, peers->items[0]->cwd.text) &&
                       same_text(job->cwd.text, peers->items[peers->count - 1]->cwd.text)));
}

/* The path as Slurm's own pattern, with `id` for the job's; NULL if it cannot be one. */
static const char *pattern_of(Arena *arena, const Job *job, const char *path, const char *id)
{
    if (!path || job->batch || (job->cwd.text && !slurm_enters_folder(job)))
        return NULL;
    Text pattern = {0};
    Strings parts = stream_path_parts(arena, job, path);
    bool is_fit = true;
    EACH (part, parts) {
        is_fit &= !**part || (is_imported(job) ? slurm_is_quotable(*part) : slurm_is_plain(*part));
        text_add(&pattern, part > parts.items ? id : "");
        for (const char *at = *part; *at; at++)
            text_add_bytes(&pattern, *at == '%' ? "%%" : at, *at == '%' ? 2 : 1);
    }
    const char *result = text_finish(&pattern, arena);
    return is_fit && *result && strcasecmp(result, "none") != 0 ? result : NULL;
}

/* NULL if the script has to open it. */
static const char *stream_pattern(Arena *arena, const Job *job, TextSetting stream)
{
    return job->sweep ? NULL : pattern_of(arena, job, stream.text, "%j");
}

void options_add_streams(Options *options, Arena *arena, const Job *job)
{
    const char *output = stream_pattern(arena, job, job->output);
    options_add_quoted(options, "--chdir", slurm_enters_folder(job) ? job->cwd.text : NULL);
    options_add_quoted(options, "--output", output || !job->output.text ? output : "/dev/null");
    if (output || !job->output.text)
        options_add_quoted(options, "--error", stream_pattern(arena, job, job->error));
}

/* ---- The files of an array ---- */

/* The length of the index, padded to that width, if the text starts with it; else 0. */
static size_t index_length(const char *text, uint32_t index, int width)
{
    char digits[2 * WIDEST_INDEX];
    size_t length = (size_t)snprintf(digits, sizeof digits, "%0*u", width, index);
    return starts_with(text, digits) ? length : 0;
}

/* A guess from two jobs' patterns, in which a character below the blank stands for the index, of that width.
 */
static const char *mark_indices(Arena *arena, const char *one, uint32_t index, const char *other,
                                uint32_t other_index)
{
    Text marked = {0};
    while (*one && *other && !same_text(one, other)) {
        size_t length = 0, other_length = 0;
        int width = 0;
        while (!(length && other_length && one[length] == other[other_length]) && ++width <= WIDEST_INDEX) {
            length = index_length(one, index, width);
            other_length = index_length(other, other_index, width);
        }
        bool is_index = width <= WIDEST_INDEX;
        text_add_char(&marked, (char)(is_index ? width : *one));
        one += is_index ? length : 1;
        other += is_index ? other_length : 1;
    }
    text_add(&marked, one);
    return text_finish(&marked, arena);
}

static bool is_mark(char character)
{
    return character > 0 && character <= WIDEST_INDEX;
}

static bool fits(const char *marked, uint32_t index, const char *pattern)
{
    for (size_t length; pattern && *marked; marked++, pattern += length)
        if (!(length = is_mark(*marked) ? index_length(pattern, index, *marked) : *marked == *pattern))
            return false;
    return pattern && !*pattern;
}

static const char *member_pattern(Arena *arena, const SlurmMember *member, bool is_error)
{
    const Job *job = member->job;
    return pattern_of(arena, job, (is_error ? job->error : job->output).text, "%A_%a");
}

/* One pattern for the stream of all the jobs: "" if none has it, and NULL if there is no such pattern. */
static const char *array_pattern(Arena *arena, const SlurmMembers *members, bool is_error)
{
    bool is_given = false;
    EACH (member, *members)
        is_given |= (is_error ? member->job->error : member->job->output).text != NULL;
    const SlurmMember *first = members->items, *last = first + members->count - 1;
    const char *one = member_pattern(arena, first, is_error), *other = member_pattern(arena, last, is_error);
    if (!one || !other)
        return is_given ? NULL : "";
    const char *marked = mark_indices(arena, one, first->index, other, last->index);
    EACH (member, *members)
        if (!fits(marked, member->index, member_pattern(arena, member, is_error)))
            return NULL;
    Text pattern = {0};
    for (; *marked; marked++)
        text_printf(&pattern, !is_mark(*marked) ? "%c" : *marked > 1 ? "%%%da" : "%%a", *marked);
    return text_finish(&pattern, arena);
}

void slurm_add_array_streams(Arena *arena, const SlurmMembers *members, Text *out)
{
    const Job *job = members->items->job;
    if (!is_imported(job) || slurm_own_option(job, "--output") || slurm_own_option(job, "--error"))
        return;
    const char *output = array_pattern(arena, members, false), *error = array_pattern(arena, members, true);
    if (!output || !error || (!*output && !*error))
        return;
    Options options = {.before = "#SBATCH ", .after = " # by index\n"};
    options_add_quoted(&options, "--output", *output ? output : NULL);
    options_add_quoted(&options, "--error", *error ? error : NULL);
    text_printf(out, "%sjsl_logs_are_open=1 # by index\n", text_finish(&options.text, arena));
}

/* ---- Where the files are ---- */

/* A relative path from that folder, which may be NULL. */
static const char *within(Arena *arena, const char *folder, const char *path)
{
    return path && *path == '/' ? path : path ? slurm_joined(arena, folder, '/', path) : folder;
}

static void add_log(Arena *arena, const Job *job, const char *key, const char *folder, const char *path,
                    Text *out)
{
    Strings parts = stream_path_parts(arena, job, path);
    if (*path != '/' && folder)
        parts.items[0] = slurm_joined(arena, folder, '/', parts.items[0]);
    text_printf(out, ", \"%s\": \"", key);
    EACH (part, parts) {
        Text quoted = {0};
        text_add_json_string(&quoted, *part);
        text_printf(out, "%s%.*s", part > parts.items ? "\t" : "", (int)quoted.length - 2, quoted.data + 1);
        text_free(&quoted);
    }
    text_add_char(out, '"');
}

const char *slurm_logs(Arena *arena, const Job *job)
{
    if (slurm_own_option(job, "--output") || slurm_own_option(job, "--error"))
        return "";
    const char *start = slurm_own_value(arena, job, "--chdir");
    bool enters = slurm_enters_folder(job);
    start = start || !enters ? start : job->cwd.text;
    const char *folder = enters ? start : within(arena, start, job->cwd.text);
    Text keys = {0};
    if (job->output.text)
        add_log(arena, job, "log", folder, job->output.text, &keys);
    else
        add_log(arena, job, "log", start, "slurm-{{id}}.out", &keys);
    if (job->error.text && !same_text(job->error.text, job->output.text))
        add_log(arena, job, "errors", folder, job->error.text, &keys);
    return text_finish(&keys, arena);
}

/* ---- What is left to the script ---- */

bool slurm_appends(Arena *arena, const Job *job)
{
    const char *mode = slurm_own_value(arena, job, "--open-mode");
    return mode && strspn(mode, "aA");
}

static bool is_retried(const Job *job)
{
    return job && (job->retry.times || is_retried(job->batch));
}

bool slurm_add_opening(const Launcher *launcher, Text *out)
{
    Job job = *launcher->job;
    Launcher opener = *launcher;
    bool opens_output = job.output.text && !stream_pattern(launcher->arena, &job, job.output);
    bool opens_error = opens_output || !stream_pattern(launcher->arena, &job, job.error);
    OutputFiles files = {opens_output ? job.output.text : NULL, opens_error ? job.error.text : NULL,
                         slurm_appends(launcher->arena, &job), is_retried(&job)};
    if (job.sweep && is_imported(&job) && (files.output || files.error))
        text_add(out, "    [[ ! ${jsl_logs_are_open-} ]] || return 0\n");
    if (slurm_enters_folder(&job))
        job.cwd.text = NULL;
    opener.job = &job;
    launcher_add_outputs(&opener, files, out);
    return opens_output && !job.batch;
}
