/* Ending a reservation on the live scheduler. */
#include "compiler/site/parts.h"

/* compiler/target/flux/unreserve.py, which the Makefile embeds. */
extern const char flux_unreserve[];

typedef struct {
    const char *sign; /* in what the scheduler's command printed */
    const char *cause;
} Refusal;

#define UNKNOWN "there is none of that name"

static const Refusal slurm_refusals[] = {
    {"reservation is invalid", UNKNOWN},
    {"Invalid user id", "only Slurm's operators and administrators may"},
    {"permission denied", "only Slurm's operators and administrators may"},
    {"reservation is in use", "Slurm still has jobs in it; end those with `scancel --reservation` first"},
    {NULL, NULL},
};

static const Refusal flux_refusals[] = {
    {"ENOENT\n", UNKNOWN},
    {"EPERM\n", "only the owner of this Flux instance may"},
    {"UNLOADED\n", "no scheduler is loaded in this Flux instance; start jsl's with `jsl serve --detach`"},
    {"ENOSYS\n",
     "this Flux instance does not run jsl's scheduler, and so has no reservations; one that `jsl submit` "
     "made here is a batch, which `flux cancel` ends"},
    {NULL, NULL},
};

bool live_unreserve(const char *scheduler, const char *name, ClusterError *error)
{
    if (!has_scheduler(scheduler, error))
        return false;
    Arena arena = {0};
    bool is_slurm = same_text(scheduler, "slurm");
    Call call = is_slurm ? (Call){.name = "scontrol delete"} : flux_python(&arena, flux_unreserve, name);
    const char *scontrol[] = {"scontrol", "delete", arena_printf(&arena, "ReservationName=%s", name), NULL};
    call.words = is_slurm ? scontrol : call.words;
    if (calls_run(&arena, &call, 1, error) && call.status) {
        for (const Refusal *refusal = is_slurm ? slurm_refusals : flux_refusals; refusal->sign; refusal++)
            if (strstr(call.output, refusal->sign) || (is_slurm && strstr(call.complaint, refusal->sign)))
                cluster_fail(error, CLUSTER_UNREADABLE, NOWHERE, "cannot cancel the reservation `%.100s`: %s",
                             name, refusal->cause);
        call_succeeded(&call, error);
    }
    arena_free(&arena);
    return cluster_ok(error);
}
