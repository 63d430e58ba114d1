/* The values of fields. */
#include <errno.h>
#include <strings.h>

#include "runtime/formats/slurm/site.h"
#include "runtime/util/support.h"
#include "runtime/util/utf8.h"

enum { MINUTE = 60 };

static bool refuse(ClusterError *error, const SlurmField *field, const char *wanted)
{
    return slurm_fail(error, field, "%s must be %s, not \"%.64s\"", field->key, wanted, field->value);
}

/* As in Slurm, a leading 0 is octal and a `k` is 1,024. */
bool slurm_number_of(const SlurmField *field, uint64_t most, uint64_t *number, ClusterError *error)
{
    if (!field->value)
        return true;
    char *end;
    *number = strtoull(field->value, &end, 0);
    if (*end == 'k' || *end == 'K') {
        *number = times(*number, 1024);
        end++;
    }
    if (*end || !is_digit(*field->value))
        return refuse(error, field,
                      strcasestr(field->key, "Mem") ? "a whole number of MiB" : "a whole number");
    return *number <= most ||
           slurm_fail(error, field, "%s is over the limit of %llu", field->key, (unsigned long long)most);
}

bool slurm_limit_of(const SlurmField *field, uint64_t *limit, ClusterError *error)
{
    if (!field->value || !slurm_is_unlimited(field->value))
        return slurm_number_of(field, JSLM_MAX_COUNT, limit, error);
    *limit = SLURM_UNLIMITED;
    return true;
}

bool slurm_time_of(const SlurmField *field, uint64_t *seconds, ClusterError *error)
{
    int64_t exact;
    if (!field->value)
        return true;
    if (!slurm_read_seconds(field->value, &exact))
        return refuse(error, field, "a time such as 30, 4:00:00, 2-12 or UNLIMITED");
    *seconds =
        slurm_is_unlimited(field->value) ? SLURM_UNLIMITED : ((uint64_t)exact + MINUTE - 1) / MINUTE * MINUTE;
    return true;
}

bool slurm_boolean_of(const SlurmField *field, bool *flag, ClusterError *error)
{
    static const char *const words[] = {"no", "yes", "down", "up", "false", "true", "0", "1"};
    for (size_t i = 0; field->value && i < sizeof words / sizeof *words; i++)
        if (strcasecmp(field->value, words[i]) == 0) {
            *flag = i % 2;
            return true;
        }
    return !field->value || refuse(error, field, "YES or NO");
}

bool slurm_check_utf8(const SlurmField *field, ClusterError *error)
{
    size_t length = field->value ? strlen(field->value) : 0;
    return utf8_valid_prefix(field->value, length) == length ||
           slurm_fail(error, field, "%s is not UTF-8; " UNICODE_ADVICE, field->key);
}

bool slurm_hosts_of(const SlurmField *field, jslm_host_visitor *visit, void *context, ClusterError *error)
{
    jslm_error cause = {0};
    if (!field->value || slurm_hostlist_each(field->value, visit, context, &cause) == JSLM_OK)
        return true;
    return cause.status ? slurm_fail(error, field, "%s", cause.message) : cluster_fail_memory(error);
}

/* "4", "2k", "1MiB" or "1MB", and nothing after it. */
static bool read_gres_count(const char *text, size_t length, uint64_t *count)
{
    static const char prefixes[] = "kKmMgGtTpP";
    char *suffix;
    *count = strtoull(text, &suffix, 10);
    length -= (size_t)(suffix - text);
    const char *prefix = length ? strchr(prefixes, *suffix) : NULL;
    if (!prefix)
        return !length;
    bool is_decimal = length == 2 && strncasecmp(suffix + 1, "b", 1) == 0;
    for (ptrdiff_t power = (prefix - prefixes) / 2; power >= 0; power--)
        *count = times(*count, is_decimal ? 1000 : 1024);
    return length == 1 || is_decimal || (length == 3 && strncasecmp(suffix + 1, "ib", 2) == 0);
}

/* What follows `gpu` in gpu[:TYPE][:no_consume][:COUNT]. A type may start with a digit, as 1g.5gb does. */
static bool read_gpus(const char *at, const char *end, SlurmGpus *gpus)
{
    *gpus = (SlurmGpus){.count = 1};
    for (size_t length; at++ < end; at += length) {
        length = strcspn(at, ":,(");
        if (at + length == end && is_digit(*at))
            return read_gres_count(at, length, &gpus->count);
        if (length == strlen("no_consume") && strncasecmp(at, "no_consume", length) == 0)
            continue;
        if (*gpus->model || !length || length >= sizeof gpus->model)
            return false;
        memcpy(gpus->model, at, length);
    }
    return true;
}

bool slurm_next_gpus(const SlurmField *gres, const char **at, SlurmGpus *gpus, ClusterError *error)
{
    while (*at && *(*at += strspn(*at, ", "))) {
        const char *start = *at, *end = start + strcspn(start, ",(");
        *at = *end == '(' ? end + strcspn(end, ")") : end; /* the sockets, as in (S:0,2) */
        *at += strcspn(*at, ",");
        if (strcspn(start, ":,(") == strlen("gpu") && strncasecmp(start, "gpu", strlen("gpu")) == 0)
            return read_gpus(start + strlen("gpu"), end, gpus) ||
                   refuse(error, gres, "a list such as gpu:4 or gpu:a100:2,gpu:v100:2");
    }
    return false;
}
