/* libjpeg asks its memory manager for a few rows of blocks at a time, but libjpeg-turbo's own keeps
 * them all in memory. */
#include <pixtally/host.h>
#include <pixtally/store.h>

#include <string.h>

#include "base/sizes.h"
#include "io/jpeg/library.h"

typedef struct block_array {
    pt_store *store;
    JBLOCKARRAY window;
    size_t row_bytes;
    JDIMENSION stored_rows;       /* later ones are still zero */
    JDIMENSION top, changed_rows; /* of the window */
} block_array;

typedef struct coefficients {
    pt_context *context;
    uint64_t reserved;
    block_array arrays[MAX_COMPONENTS];
    size_t count;
} coefficients;

static jvirt_barray_ptr request_array(j_common_ptr codec, int pool, boolean zeroed,
                                      JDIMENSION columns, JDIMENSION rows, JDIMENSION window_rows) {
    (void)zeroed;
    pt_jpeg_errors *errors = (pt_jpeg_errors *)codec->err;
    coefficients *all = codec->client_data;
    block_array *array = &all->arrays[all->count++];
    array->row_bytes = columns * sizeof(JBLOCK);
    array->window = codec->mem->alloc_barray(codec, pool, columns, window_rows);
    array->store = pt_store_new(all->context, rows * array->row_bytes, &errors->error);
    if (!array->store)
        pt_jpeg_escape(errors);
    return (jvirt_barray_ptr)array;
}

static JBLOCKARRAY access_array(j_common_ptr codec, jvirt_barray_ptr handle, JDIMENSION top,
                                JDIMENSION rows, boolean writable) {
    pt_jpeg_errors *errors = (pt_jpeg_errors *)codec->err;
    block_array *array = (block_array *)handle;
    size_t bytes = array->row_bytes;
    for (JDIMENSION y = 0; y < array->changed_rows; y++)
        if (!pt_store_write(array->store, (array->top + y) * bytes, array->window[y], bytes,
                            &errors->error))
            pt_jpeg_escape(errors);
    if (array->changed_rows)
        array->stored_rows = pt_max(array->stored_rows, array->top + array->changed_rows);
    for (JDIMENSION y = 0; y < rows; y++) {
        if (top + y >= array->stored_rows)
            memset(array->window[y], 0, bytes);
        else if (!pt_store_read(array->store, (top + y) * bytes, array->window[y], bytes,
                                &errors->error))
            pt_jpeg_escape(errors);
    }
    array->top = top;
    array->changed_rows = writable ? rows : 0;
    return array->window;
}

static coefficients *attach(j_decompress_ptr decoder, pt_context *context, pt_error **error) {
    coefficients *all = decoder->client_data = pt_alloc_zeroed(1, sizeof *all, error);
    if (all)
        all->context = context;
    return all;
}

static void use_stores(j_decompress_ptr decoder) {
    decoder->mem->request_virt_barray = request_array;
    decoder->mem->access_virt_barray = access_array;
}

jvirt_barray_ptr *pt_jpeg_coefficients_load(j_decompress_ptr decoder, pt_context *context) {
    pt_jpeg_errors *errors = (pt_jpeg_errors *)decoder->err;
    if (!attach(decoder, context, &errors->error))
        pt_jpeg_escape(errors);
    use_stores(decoder);
    jvirt_barray_ptr *arrays = jpeg_read_coefficients(decoder);
    /* This stores the rows that were written last. */
    for (int i = 0; i < decoder->num_components; i++)
        access_array((j_common_ptr)decoder, arrays[i], 0, 0, FALSE);
    return arrays;
}

bool pt_jpeg_coefficients_read(jvirt_barray_ptr handle, JDIMENSION column, JDIMENSION row,
                               JBLOCK block, pt_error **error) {
    const block_array *array = (const block_array *)handle;
    memset(block, 0, sizeof(JBLOCK));
    return row >= array->stored_rows ||
           pt_store_read(array->store, row * array->row_bytes + column * sizeof(JBLOCK), block,
                         sizeof(JBLOCK), error);
}

bool pt_jpeg_coefficients_start(j_decompress_ptr decoder, pt_context *context, pt_error **error) {
    if (!jpeg_has_multiple_scans(decoder))
        return true;
    coefficients *all = attach(decoder, context, error);
    if (!all)
        return false;
    uint64_t bytes = 0;
    for (int i = 0; i < decoder->num_components; i++)
        bytes += sizeof(JBLOCK) * decoder->comp_info[i].width_in_blocks *
                 decoder->comp_info[i].height_in_blocks;
    if (pt_context_reserve(context, bytes))
        all->reserved = bytes;
    else
        use_stores(decoder);
    return true;
}

void pt_jpeg_coefficients_free(j_decompress_ptr decoder) {
    coefficients *all = decoder->client_data;
    if (!all)
        return;
    for (size_t i = 0; i < all->count; i++)
        pt_store_free(&all->arrays[i].store);
    pt_context_release(all->context, all->reserved);
    pt_free(all);
    decoder->client_data = NULL;
}
