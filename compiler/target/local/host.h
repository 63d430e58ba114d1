/* This machine: the matcher's vertices, and what the kernel and CUDA call them. */
#ifndef JSL_TARGET_LOCAL_HOST_H
#define JSL_TARGET_LOCAL_HOST_H

#include "compiler/base/text.h"
#include "jslmatch.h"

typedef VECTOR(uint32_t) Vertices;

typedef struct {
    const jslm_cluster *cluster;
    const char *name;
    VECTOR(uint32_t) cpus; /* the kernel's number, by the id of a hardware thread */
    Strings gpus;          /* CUDA's name, by the id of a GPU */
} Host;

/* `cluster` is this machine. */
Host host_survey(Arena *arena, const jslm_cluster *cluster);

jslm_vertex_info host_vertex(const Host *host, uint32_t vertex);
/* The CPUs of these cores and threads, as an idset. */
const char *host_cpu_list(Arena *arena, const Host *host, Vertices cores);
/* For CUDA_VISIBLE_DEVICES. */
const char *host_gpu_list(Arena *arena, const Host *host, Vertices gpus);

#endif
