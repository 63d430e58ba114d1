/* Errors and huge pages. */
#include "runtime/util/support.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

jslm_status jslm_fail(jslm_error *error, jslm_status status, const char *format, ...)
{
    if (!error)
        return status;
    *error = (jslm_error){.status = status, .vertex = JSLM_NONE};
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return status;
}

jslm_status jslm_check_api(unsigned api, jslm_error *error)
{
    if (api <= JSLM_API)
        return JSLM_OK;
    return jslm_fail(error, JSLM_UNSUPPORTED, "the caller was built for API %u; this library knows up to %d",
                     api, JSLM_API);
}

size_t jslm_prefer_huge_pages(void *block, size_t size)
{
    enum { HUGE_PAGE = 2 << 20 };
    size_t before = -(uintptr_t)block % HUGE_PAGE;
    if (!block || size < before + HUGE_PAGE)
        return size;
#ifdef MADV_HUGEPAGE
    (void)madvise((char *)block + before, (size - before) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
#endif
    return before;
}
