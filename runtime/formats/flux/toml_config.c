/* Flux's configuration as its administrators write it. */
#include "runtime/formats/flux/parts.h"
#include "runtime/formats/readers.h"
#include "runtime/formats/toml/scanner.h"
#include "runtime/formats/toml/toml.h"

enum { MOST_MEBIBYTES = 16 };

enum { LOOKED_AT = 256 };

static bool starts_with_one_of(const char *text, const char *const *words)
{
    size_t length = strspn(text, TOML_BARE_KEY);
    for (; *words; words++)
        if (strlen(*words) == length && memcmp(text, *words, length) == 0)
            return true;
    return false;
}

static const char *after_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

/*
 * No program starts with `[`, and no JSON has a word there but its own. A program with a slip may start like
 * a key and a value, so only Flux's own tables count in that form.
 */
static bool is_toml_line(const char *line)
{
    static const char *const json_words[] = {"true", "false", "null", "NaN", "Infinity", NULL};
    static const char *const tables[] = {"access", "bootstrap", "exec",     "ingest",  "job-manager", "kvs",
                                         "policy", "queues",    "resource", "systemd", "tbon",        NULL};
    size_t brackets = strspn(line, "[");
    const char *key = after_blanks(line + brackets), *rest = after_blanks(key + strspn(key, TOML_BARE_KEY));
    if (!brackets)
        return starts_with_one_of(key, tables) &&
               (*rest == '.' || (*rest == '=' && *after_blanks(rest + 1) == '{'));
    if (starts_with_one_of(key, tables))
        return true;
    rest = after_blanks(key + strspn(key, TOML_BARE_KEY "."));
    return (*key | ' ') >= 'a' && (*key | ' ') <= 'z' && !starts_with_one_of(key, json_words) &&
           strspn(rest, "]") == brackets && strchr("#\r\n", *after_blanks(rest + brackets));
}

bool is_flux_toml(const Input *input)
{
    const char *at = input->chunk, *end = at + input->chunk_size;
    if (input->chunk_size > 2 && memcmp(at, "#!/", 3) == 0)
        return false;
    for (bool in_comment = false; at < end; at++) {
        in_comment = *at == '#' || (in_comment && *at != '\n' && *at != '\r');
        if (!in_comment && !(*at && strchr(" \t\r\n", *at)))
            break;
    }
    char line[LOOKED_AT + 1] = "";
    return is_toml_line(memcpy(line, at, end - at < LOOKED_AT ? (size_t)(end - at) : LOOKED_AT));
}

jslm_cluster *flux_toml_read(Input *input, ClusterError *error)
{
    jslm_buffer text = {0};
    JsonCollector document = {.error = error};
    bool ok = input_read_all(input, "TOML", MOST_MEBIBYTES, &text, error) &&
              toml_read(text.data, text.length, &document);
    jslm_cluster *cluster = ok ? flux_config_to_cluster(document.root, error) : NULL;
    json_collector_free(&document);
    jslm_buffer_free(&text);
    return cluster;
}
