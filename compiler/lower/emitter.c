#include "compiler/lower/emitter.h"

Diagnostic *report_loss(const Emitter *emitter, Loss loss, const char *format, ...)
{
    if (!emitter->diagnostics)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    const char *what = arena_vprintf(emitter->scratch, format, arguments);
    va_end(arguments);

    if (emitter->options->lose_all || strings_contain(&emitter->options->losses, loss.kind))
        return report(emitter->diagnostics, W_LOSSY, loss.span, "%s cannot say %s, so %s", emitter->name,
                      what, loss.outcome);
    Diagnostic *error =
        report(emitter->diagnostics, E_TARGET, loss.span, "%s cannot say %s", emitter->name, what);
    add_advice(error, "with `--lossy=%s` %s", loss.kind, loss.outcome);
    const char *remedy = emitter->options->remedy ? emitter->options->remedy(loss.kind) : NULL;
    if (remedy)
        add_advice(error, "%s", remedy);
    return error;
}

Diagnostic *report_refusal(const Emitter *emitter, Code code, Span span, const char *format, ...)
{
    if (!emitter->diagnostics)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    Diagnostic *error = vreport(emitter->diagnostics, code, span, format, arguments);
    va_end(arguments);
    return error;
}
