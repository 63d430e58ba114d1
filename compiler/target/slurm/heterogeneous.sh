# shellcheck shell=bash disable=SC2154 # the script sets jsl_folder
# What a heterogeneous job has in place of the functions of job.sh.

# Prints the hosts of all the job's parts.
jsl_list_parts() {
    for ((jsl_part = 0; jsl_part < SLURM_HET_SIZE; jsl_part++)); do
        printenv "SLURM_JOB_NODELIST_HET_GROUP_$jsl_part"
    done | paste -sd,
}

jsl_on_nodes() (
    jsl_forget_request
    for ((jsl_part = 0; jsl_part < SLURM_HET_SIZE; jsl_part++)); do
        jsl_nodes=$(printenv "SLURM_JOB_NUM_NODES_HET_GROUP_$jsl_part")
        srun --het-group="$jsl_part" --quiet --overlap --mpi=none --job-name=jsl --nodes="$jsl_nodes" \
            --ntasks="$jsl_nodes" --ntasks-per-node=1 --export=ALL --input=all \
            /bin/sh -c "$1" "$jsl_folder" <"$2" || exit
    done
)
