/* Room for what must be held whole, with random access: in memory while the context's budget
 * allows, and otherwise in a nameless file in TMPDIR. */
#ifndef PIXTALLY_STORE_H
#define PIXTALLY_STORE_H

#include <pixtally/queue.h>

PT_BEGIN_DECLS

/* Within its size, threads may use different ranges at once. */
typedef struct pt_store pt_store;

/* Uninitialised. The caller frees the result before the context. */
PT_API pt_store *pt_store_new(pt_context *context, uint64_t bytes, pt_error **error);

/* Nulls the handle. */
PT_API void pt_store_free(pt_store **store);

/* Writing past the end grows the store. Read only what was written. */
PT_API bool pt_store_write(pt_store *store, uint64_t offset, const void *data, size_t bytes,
                           pt_error **error);
PT_API bool pt_store_read(pt_store *store, uint64_t offset, void *data, size_t bytes,
                          pt_error **error);

/* For a store that holds one image as packed rows: these move a band's rows, on either back end, to
 * and from their place in it. The rules of queue.h apply. */
PT_API void pt_store_put_band(pt_store *store, pt_queue *queue, const pt_band *band);
PT_API void pt_store_get_band(pt_store *store, pt_queue *queue, const pt_band *band);

/* Borrowed until the store grows; NULL if it is on disk. */
PT_API uint8_t *pt_store_memory(const pt_store *store);

/* The file's descriptor, for mapping it. Borrowed; -1 if the store is in memory. */
PT_API int pt_store_descriptor(const pt_store *store);

PT_END_DECLS

#endif
