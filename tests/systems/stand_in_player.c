/* Plays the scenario on stdin to the stand-in for Flux, and prints every message. */
#include <stdlib.h>

#include "tests/unit/runtime/flux/stand_in/stand_in.h"

int main(void)
{
    char *script = NULL;
    ssize_t size = getdelim(&script, &(size_t){0}, '\0', stdin);
    StandIn flux;
    stand_in_open(&flux, 4);
    flux.transcript = stdout;
    play(&flux, size > 0 ? script : "", size > 0 ? (size_t)size : 0, true);
    stand_in_close(&flux);
    free(script);
    if (*flux.fault)
        fprintf(stderr, "%s\n", flux.fault);
    return *flux.fault != '\0';
}
