#include "runtime/flux/cluster/instance_cluster.h"

#include <string.h>

#include "runtime/formats/flux/instance.h"

bool instance_wants_xml(const InstanceInputs *inputs)
{
    return !inputs->file;
}

jslm_cluster *instance_cluster(const InstanceInputs *inputs, ClusterError *error)
{
    return flux_read_instance(inputs->r, strlen(inputs->r), NULL, 0, NULL, error);
}
