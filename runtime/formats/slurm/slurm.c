#include "runtime/formats/readers.h"

bool is_slurm_cluster(const Input *input)
{
    (void)input;
    return false;
}

jslm_cluster *slurm_read(Input *input, ClusterError *error)
{
    (void)input, (void)error;
    return NULL;
}
