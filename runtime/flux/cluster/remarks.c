/* What the log says of a source that does not agree with R: one line for each kind, however many hosts. */
#include <stdarg.h>

#include "runtime/flux/cluster/parts.h"

void survey_warn(const Survey *survey, const char *format, ...)
{
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (survey->inputs->warn)
        survey->inputs->warn(survey->inputs->context, line);
}

const char *source_name(const Survey *survey)
{
    static const char *const names[] = {[FROM_XML] = "hwloc",
                                        [FROM_FILE] = "the cluster file",
                                        [FROM_GRANT] = "the parent's grant",
                                        [FROM_SCHEDULING] = "R's \"scheduling\""};
    return names[survey->source];
}

void remark_on(Survey *survey, Remark remark, const char *host)
{
    if (name_table_add(&survey->remarks[remark], host) == JSLM_NONE)
        cluster_fail_memory(survey->error);
}

void abridge_names(const NameTable *names, char *text, size_t size)
{
    const char **list = new_array(names->count, sizeof *list);
    for (uint32_t i = 0; list && i < names->count; i++)
        list[i] = name_table_name(names, i);
    jslm_buffer hostlist = {0};
    if (list && jslm_hostlist_format(list, names->count, &hostlist) == JSLM_OK && hostlist.length < size)
        snprintf(text, size, "%s", hostlist.length ? hostlist.data : "no host");
    else
        snprintf(text, size, "%.40s and %u more", names->count ? name_table_name(names, 0) : "",
                 names->count - 1);
    jslm_buffer_free(&hostlist);
    free((void *)list);
}

void make_remarks(const Survey *survey)
{
    static const struct {
        const char *before_source, *after_source;
    } texts[REMARK_COUNT] = {
        [REMARK_NOT_DESCRIBED] = {"not described by ",
                                  ", so only R's cores and GPUs are known, and no memory"},
        [REMARK_NOT_IN_INSTANCE] = {"in ", " but not in this instance, so left out"},
        [REMARK_UNKNOWN_IDS] = {"R has cores or GPUs that ", " lacks; they are used, but lie in no socket"},
        [REMARK_UNUSED_IDS] = {"", " has cores or GPUs that R lacks; they are left out"},
        [REMARK_PROPERTIES] = {"", " has properties that R lacks; only R's count, so set them in Flux"},
        [REMARK_DOWN] = {"down in ", ", which is passed over; use `flux resource drain`"},
        [REMARK_NO_MEMORY] = {"this instance was granted none of the memory that ",
                              " shows, so no job that asks for memory runs there"},
        [REMARK_MEMORY_UNIT] = {"the memory in ",
                                " has no unit of bytes, so it is not cut to what this instance was granted"},
    };
    for (int remark = 0; remark < REMARK_COUNT; remark++) {
        if (survey->remarks[remark].count == 0)
            continue;
        char hosts[200];
        abridge_names(&survey->remarks[remark], hosts, sizeof hosts);
        survey_warn(survey, "%s: %s%s%s", hosts, texts[remark].before_source, source_name(survey),
                    texts[remark].after_source);
    }
}
