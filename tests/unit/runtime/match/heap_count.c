/* ASan reports allocations to a hook. Without it, glibc lets a program's own malloc stand before its own. */
#include "tests/unit/runtime/match/heap_count.h"

#include <stddef.h>

#ifndef __has_feature
#define __has_feature(feature) 0 // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
#endif

static _Thread_local volatile unsigned long count;

unsigned long heap_count(void)
{
    return count;
}

#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)

void on_allocation(const volatile void *block, size_t size) __asm__("__sanitizer_malloc_hook");

void on_allocation(const volatile void *block, size_t size)
{
    (void)block;
    (void)size;
    count++;
}

#else

void *libc_malloc(size_t size) __asm__("__libc_malloc");
void *libc_calloc(size_t items, size_t size) __asm__("__libc_calloc");
void *libc_realloc(void *block, size_t size) __asm__("__libc_realloc");
void *libc_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");

void *malloc(size_t size);
void *calloc(size_t items, size_t size);
void *realloc(void *block, size_t size);
void *aligned_alloc(size_t alignment, size_t size);

void *malloc(size_t size)
{
    count++;
    return libc_malloc(size);
}

void *calloc(size_t items, size_t size)
{
    count++;
    return libc_calloc(items, size);
}

void *realloc(void *block, size_t size)
{
    count++;
    return libc_realloc(block, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    count++;
    return libc_memalign(alignment, size);
}

#endif
