/* `pmi` as Flux's shell takes it, for both systems whose tasks Flux starts: Flux itself and a MiniCluster. */
#ifndef JSL_TARGET_FLUX_PMI_H
#define JSL_TARGET_FLUX_PMI_H

#include "compiler/ir/pmi.h"
#include "compiler/target/target.h"

/* Without the plugin Flux serves no PMIx, and says nothing. A task sees it by $PMIX_NAMESPACE, and says this.
 */
#define FLUX_LACKS_PMIX "the job asks for pmix, but this Flux has no flux-pmix plugin"

void check_flux_pmi(const Emitter *emitter, const Job *job);
/* The value of the shell's option `pmi`, or NULL for the instance's default. */
const char *flux_pmi_option(const Job *job);

#endif
