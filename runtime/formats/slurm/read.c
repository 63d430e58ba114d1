/* Tells slurm.conf and scontrol's output from each other and from everything else, and reads them. */
#include <strings.h>

#include "runtime/formats/readers.h"
#include "runtime/formats/slurm/parts.h"
#include "runtime/util/support.h"

typedef enum { NOT_SLURM, SLURM_CONF, SLURM_SCONTROL } Form;

typedef struct {
    const char *at, *end;
} Piece;

static bool starts_with(Piece piece, const char *start)
{
    return (size_t)(piece.end - piece.at) >= strlen(start) &&
           strncasecmp(piece.at, start, strlen(start)) == 0;
}

static bool holds(Piece piece, const char *text)
{
    return memmem(piece.at, (size_t)(piece.end - piece.at), text, strlen(text));
}

static Piece skip(Piece piece, const char *characters)
{
    while (piece.at < piece.end && *piece.at && strchr(characters, *piece.at))
        piece.at++;
    return piece;
}

static Piece cut_at(Piece piece, char mark)
{
    const char *end = memchr(piece.at, mark, (size_t)(piece.end - piece.at));
    return (Piece){piece.at, end ? end : piece.end};
}

/* Whether the line starts with `Key=`. */
static bool read_key(Piece line, char *key, size_t size)
{
    Piece rest = skip(line, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    snprintf(key, size, "%.*s", (int)smaller(size, (size_t)(rest.at - line.at)), line.at);
    return *key && starts_with(skip(rest, " \t"), "=");
}

static bool is_include(Piece line)
{
    return starts_with(line, "Include ") || starts_with(line, "Include\t");
}

/* The lines of a script, or a table of TOML. */
static bool is_foreign(Piece line)
{
    return starts_with(line, "#!") || starts_with(line, "#SBATCH") || starts_with(line, "# flux:") ||
           starts_with(line, "[");
}

/* It starts with a setting, and has one that only Slurm has. A record of scontrol's tells within its lines.
 */
static Form form_of(Piece text)
{
    Form form = NOT_SLURM;
    bool has_begun = false;
    char line_end = holds(text, "\n") ? '\n' : '\r';
    for (Piece line; text.at < text.end; text.at = line.end + (line.end < text.end)) {
        line = skip(cut_at(text, line_end), " \t\r");
        Piece code = cut_at(line, '#');
        char key[32];
        if (form == NOT_SLURM && is_foreign(line))
            return NOT_SLURM;
        if (code.at == code.end || (!has_begun && starts_with(code, "No partitions in the system")))
            continue;
        bool is_setting = read_key(code, key, sizeof key);
        if (!has_begun && !is_setting && !is_include(code))
            return NOT_SLURM;
        has_begun = true;
        if (is_include(code) || (is_setting && slurm_is_telling_key(key)))
            form = SLURM_CONF;
        if (form == SLURM_CONF && (holds(code, " CPUTot=") || holds(code, " TotalNodes=")))
            return SLURM_SCONTROL;
    }
    return form;
}

bool is_slurm_cluster(const Input *input)
{
    return form_of((Piece){input->chunk, input->chunk + input->chunk_size}) != NOT_SLURM;
}

static bool read_text(SlurmSite *site, SlurmConf *conf, const jslm_buffer *text, const char *path)
{
    bool is_scontrol = form_of((Piece){text->data, text->data + text->length}) == SLURM_SCONTROL;
    if (is_scontrol ? !slurm_scontrol_read(site, text->data)
                    : !slurm_conf_split(conf, text->data, path) || !slurm_conf_read(site, conf))
        return false;
    return site->nodes.count ||
           cluster_fail(site->error, CLUSTER_INVALID, (jslm_position){1, 1}, "%s",
                        is_scontrol ? "there are no nodes; add the output of `scontrol show node`"
                                    : "this slurm.conf has no NodeName line, so there are no nodes");
}

jslm_cluster *slurm_read(Input *input, ClusterError *error)
{
    jslm_buffer text = {0};
    SlurmConf conf = {.error = error};
    SlurmSite site = {.error = error};
    bool ok = slurm_load(input, &text, error) && read_text(&site, &conf, &text, input->path);
    jslm_cluster *cluster = ok ? slurm_assemble(&site) : NULL;
    slurm_site_free(&site);
    slurm_conf_free(&conf);
    jslm_buffer_free(&text);
    return cluster;
}
