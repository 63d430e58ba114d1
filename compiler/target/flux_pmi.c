#include "compiler/target/flux_pmi.h"

/* Flux ignores a name that it does not know, and MPICH then runs as worlds of one. */
void check_flux_pmi(const Emitter *emitter, const Job *job)
{
    if (pmi_kind(job->pmi.text) == PMI_OTHER)
        add_advice(report_loss(emitter, (Loss){"pmi", "Flux's default is used", job->pmi.span},
                               "`pmi \"%s\"`", job->pmi.text),
                   "it takes \"pmi2\", \"pmix\" and \"none\"; for `--to flux`, name another plugin with "
                   "`option flux \"-o pmi=NAME\"`");
}

/* With PMIx alone, MPICH would run as worlds of one too. */
const char *flux_pmi_option(const Job *job)
{
    static const char *const options[PMI_OTHER + 1] = {
        [PMI_NONE] = "off", [PMI_PMI2] = "pmi2", [PMI_PMIX] = "pmix,simple"};
    return options[pmi_kind(job_pmi(job))];
}
