#include "compiler/ir/signal.h"

#include <signal.h>

const Signal *signal_at(size_t index)
{
    static const Signal signals[] = {
#define SIGNAL(word) {.name = #word, .number = SIG##word}
        SIGNAL(HUP),  SIGNAL(INT),  SIGNAL(QUIT), SIGNAL(ABRT), SIGNAL(KILL),  SIGNAL(USR1),
        SIGNAL(USR2), SIGNAL(ALRM), SIGNAL(TERM), SIGNAL(CONT), SIGNAL(STOP),  SIGNAL(TSTP),
        SIGNAL(TTIN), SIGNAL(TTOU), SIGNAL(URG),  SIGNAL(XCPU), SIGNAL(WINCH),
#undef SIGNAL
    };
    return index < LENGTH_OF(signals) ? &signals[index] : NULL;
}
