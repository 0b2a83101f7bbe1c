/* Scratch bytes: in memory while the budget allows, else in a nameless temporary file. */
#ifndef PT_IO_STORE_H
#define PT_IO_STORE_H

#include <pixtally/context.h>

typedef struct pt_store pt_store;

/* Within `bytes`, threads may use different ranges at once. Writing past it grows the store. */
pt_store *pt_store_new(pt_context *context, uint64_t bytes, pt_error **error);
void pt_store_free(pt_store **store);

bool pt_store_write(pt_store *store, uint64_t offset, const void *data, size_t bytes,
                    pt_error **error);
bool pt_store_read(pt_store *store, uint64_t offset, void *data, size_t bytes, pt_error **error);

/* Borrowed until the store grows; NULL if it is on disk. */
uint8_t *pt_store_memory(const pt_store *store);

/* Borrowed; -1 if the store is in memory. */
int pt_store_descriptor(const pt_store *store);

#endif
