/* Built programs on disk. The cache is a convenience: when it fails, it just has nothing. */
#ifndef PT_OPENCL_CACHE_H
#define PT_OPENCL_CACHE_H

#include <stddef.h>

/* The file for these strings (ending with NULL), to free with pt_free; NULL if the cache is off.
 * PIXTALLY_CACHE names the folder, or is "off". */
char *pt_cache_path(const char *const *key);

/* NULL unless the file is whole. Free the result with pt_free. */
void *pt_cache_load(const char *path, size_t *bytes);

/* Atomic, so any number of processes may do it at once. */
void pt_cache_store(const char *path, const void *data, size_t bytes);

#endif
