#include "runtime/formats/readers.h"

bool is_flux_toml(const Input *input)
{
    (void)input;
    return false;
}

jslm_cluster *flux_toml_read(Input *input, ClusterError *error)
{
    (void)input, (void)error;
    return NULL;
}
