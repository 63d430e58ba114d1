#include "compiler/target/local/mpi/variables.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "compiler/base/text.h"
#include "compiler/target/local/mpi/pmix.h"

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !starts_with(text, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

void forget_outer_world(Arena *arena)
{
    static const char *const of_servers[] = {"PMI_", "PMIX_", "MPI_LOCALRANKID=", "MPI_LOCALNRANKS=", NULL};
    static const char *const of_users[] = {
        "PMIX_MCA_", "PMIX_INSTALL_PREFIX=", "PMIX_HOME=", "PMIX_ROOT=", "PMIX_DIR=", NULL};
    /* Outside a job, a user has set them. */
    static const char *const of_open_mpi[] = {"OMPI_COMM_WORLD_",
                                              "OMPI_UNIVERSE_SIZE=",
                                              "OMPI_APP_CTX_",
                                              "OMPI_NUM_APP_CTX=",
                                              "OMPI_FIRST_RANKS=",
                                              "OMPI_MCA_ess",
                                              "OMPI_MCA_orte_",
                                              "OMPI_MCA_pmix=",
                                              "OMPI_MCA_schizo=",
                                              "OMPI_MCA_initial_wdir=",
                                              NULL};
    bool is_in_job = getenv("PMIX_NAMESPACE") != NULL;
    Strings names = {0};
    for (char **variable = environ; variable && *variable; variable++)
        if ((starts_with_any(*variable, of_servers) && !starts_with_any(*variable, of_users)) ||
            (is_in_job && starts_with_any(*variable, of_open_mpi)))
            PUSH(arena, names, arena_strndup(arena, *variable, strcspn(*variable, "=")));
    /* Open MPI would see by these that it has a server, and fail to reach it. */
    if (is_in_job || getenv("PMI_FD")) {
        PUSH(arena, names, "FLUX_JOB_ID");
        PUSH(arena, names, "SLURM_STEP_ID");
    }
    EACH (name, names)
        unsetenv(*name);
}

static PRINTF_LIKE(2) void export(const char *name, const char *format, ...)
{
    char value[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(value, sizeof value, format, arguments);
    va_end(arguments);
    setenv(name, value, true);
}

void export_pmi1(uint32_t rank, uint32_t size, int socket)
{
    export("PMI_FD", "%d", socket);
    export("PMI_RANK", "%u", rank);
    export("PMI_SIZE", "%u", size);
}

void export_pmi1_door(uint16_t port, const char *password)
{
    export("PMI_PORT", "127.0.0.1:%u", port);
    export("PMI_ID", "%s", password);
}

void export_pmix(const char *world, uint32_t rank, uint16_t port, bool is_crowded)
{
    /* Each release of the client reads the newest of these that it knows. */
    static const char *const addresses[] = {"PMIX_SERVER_URI2", "PMIX_SERVER_URI21", "PMIX_SERVER_URI3",
                                            "PMIX_SERVER_URI4", "PMIX_SERVER_URI41"};
    for (size_t i = 0; i < LENGTH_OF(addresses); i++)
        export(addresses[i], PMIX_SERVER_NAME ".0;tcp4://127.0.0.1:%u", port);
    export("PMIX_NAMESPACE", "%s", world);
    export("PMIX_RANK", "%u", rank);
    export("PMIX_SECURITY_MODE", "native");
    export("PMIX_GDS_MODULE", "hash");
    /* Open MPI 4 looks for the launchers that it knows, and with none of them is a world of one. */
    export("OMPI_MCA_schizo", "^orte,slurm,flux,jsm,alps");
    export("OMPI_MCA_pmix", "^flux,s1,s2,cray,isolated");
    /* jsl has bound the task already. Ranks that share a core must not spin on it. */
    setenv("OMPI_MCA_hwloc_base_binding_policy", "none", false);
    if (is_crowded)
        setenv("OMPI_MCA_mpi_yield_when_idle", "1", false);
}
