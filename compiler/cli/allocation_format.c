#include "compiler/cli/allocation_format.h"

#include "compiler/cli/message.h"
#include "runtime/formats/rv2.h"

Status choose_allocation_format(const Arguments *arguments, AllocationFormat *format)
{
    static const char *const names[] = {[R_AS_RV1] = "rv1", [R_AS_RV2] = "rv2", [R_AS_JGF] = "jgf"};
    const char *name = flag_value(arguments, FLAG_FORMAT);
    for (size_t i = 0; i < LENGTH_OF(names); i++) {
        *format = (AllocationFormat)i;
        if (!name || same_text(names[i], name))
            return STATUS_OK;
    }
    return wrong_call(arguments->command, NULL, "unknown format `%s` (there are rv1, rv2 and jgf)", name);
}

void text_add_allocation(Text *text, AllocationWriter *writer, const jslm_allocation *allocation,
                         double start, double end)
{
    jslm_buffer *buffer = &writer->buffer;
    jslm_status status;
    buffer->length = 0;
    if (writer->format == R_AS_RV1)
        status =
            jslm_write_rv1(allocation, writer->workspace, &(jslm_rv1_options){JSLM_API, start, end}, buffer);
    else if (writer->format == R_AS_RV2)
        status = rv2_write_allocation(writer->cluster, allocation,
                                      &(Rv2Options){start, end, .as_array = true}, buffer);
    else
        status = allocation_write_jgf(writer->cluster, allocation, buffer);
    if (status != JSLM_OK)
        out_of_memory();
    text_add_bytes(text, buffer->data, buffer->length);
}
