#include "runtime/formats/rv2.h"

#include "runtime/formats/error.h"

jslm_cluster *rv2_read(Input *input, ClusterError *error)
{
    cluster_fail(error, CLUSTER_INVALID, input->position, "this build does not read Rv2");
    return NULL;
}

jslm_status rv2_write_cluster(const jslm_cluster *cluster, jslm_buffer *out)
{
    (void)cluster, (void)out;
    return JSLM_UNSUPPORTED;
}

jslm_status rv2_write_allocation(const jslm_cluster *cluster, const jslm_allocation *allocation,
                                 const Rv2Options *options, jslm_buffer *out)
{
    (void)cluster, (void)allocation, (void)options, (void)out;
    return JSLM_UNSUPPORTED;
}
