#include "jobs/table/store.h"

#include <pixtally/host.h>
#include <string.h>

#include "base/sizes.h"

#define BLOCK_CELLS 16384

static void free_layout(void *data) {
    pt_table_layout *layout = data;
    for (uint32_t i = 0; i < layout->count; i++)
        g_free((char *)layout->columns[i].name);
    g_free(layout->columns);
    g_free(layout->sources);
    g_free(layout);
}

pt_rowset *pt_rowset_new(pt_context *context) {
    pt_rowset *table = g_new0(pt_rowset, 1);
    pthread_mutex_init(&table->lock, NULL);
    table->blocks = g_array_new(false, false, sizeof(pt_table_block));
    table->layouts = g_ptr_array_new_with_free_func(free_layout);
    table->dropped = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    table->context = context;
    table->names = g_ptr_array_new();
    return table;
}

void pt_rowset_free(pt_rowset *table) {
    if (!table)
        return;
    pthread_mutex_destroy(&table->lock);
    g_array_unref(table->blocks);
    g_ptr_array_unref(table->layouts);
    g_hash_table_unref(table->dropped);
    g_ptr_array_unref(table->names);
    pt_store_free(&table->cells);
    g_free(table);
}

static bool layout_fits(const pt_table_layout *layout, const pt_table *part) {
    if (layout->count != part->column_count)
        return false;
    for (uint32_t i = 0; i < layout->count; i++)
        if (layout->columns[i].type != part->columns[i].type ||
            strcmp(layout->columns[i].name, part->columns[i].name) != 0)
            return false;
    return true;
}

static pt_table_layout *find_layout(pt_rowset *table, const pt_table *part) {
    for (size_t i = 0; i < table->layouts->len; i++)
        if (layout_fits(table->layouts->pdata[i], part))
            return table->layouts->pdata[i];
    pt_table_layout *layout = g_new0(pt_table_layout, 1);
    layout->count = part->column_count;
    layout->columns = g_new0(pt_column, layout->count);
    for (uint32_t i = 0; i < layout->count; i++) {
        layout->columns[i].name = g_strdup(part->columns[i].name);
        layout->columns[i].type = part->columns[i].type;
    }
    g_ptr_array_add(table->layouts, layout);
    return layout;
}

static bool add_block(pt_rowset *table, pt_table_block block, const pt_table *part, uint64_t first,
                      pt_error **error) {
    size_t row_bytes = part->column_count * sizeof(pt_table_cell), bytes = block.rows * row_bytes;
    if (!table->cells)
        table->cells = pt_store_new(table->context, 0, error);
    uint64_t *cells = table->cells ? pt_alloc(bytes, 1, error) : NULL;
    if (!cells)
        return false;
    for (uint32_t c = 0; c < part->column_count; c++) {
        const pt_column *column = &part->columns[c];
        uint64_t bits = 0;
        for (size_t row = 0; row < block.rows; row++) {
            uint64_t cell;
            memcpy(&cell, (const char *)column->values + (first + row) * column->stride,
                   sizeof cell);
            cells[row * part->column_count + c] = cell;
            bits |= cell;
        }
        block.huge |= column->type == PT_U64 && bits > INT64_MAX;
    }
    block.offset = table->cell_bytes;
    table->cell_bytes += bytes;
    bool stored = pt_store_write(table->cells, block.offset, cells, bytes, error);
    if (stored)
        g_array_append_val(table->blocks, block);
    pt_free(cells);
    return stored;
}

bool pt_rowset_add(pt_rowset *table, const pt_table_origin *origin, const pt_table *part,
                   pt_error **error) {
    uint64_t most = pt_divide_up(BLOCK_CELLS, pt_max(part->column_count, 1)), first = 0;
    pthread_mutex_lock(&table->lock);
    pt_table_block block = {.origin = *origin, .layout = find_layout(table, part)};
    bool added;
    do { /* even without rows, as the header needs its columns */
        block.rows = (uint32_t)pt_min(most, part->rows - first);
        added = add_block(table, block, part, first, error);
        first += block.rows;
    } while (added && first < part->rows);
    pthread_mutex_unlock(&table->lock);
    return added;
}

void pt_rowset_drop(pt_rowset *table, size_t input) {
    int64_t *key = g_new(int64_t, 1);
    *key = (int64_t)input;
    pthread_mutex_lock(&table->lock);
    g_hash_table_add(table->dropped, key);
    pthread_mutex_unlock(&table->lock);
}

static int by_page(const void *left, const void *right) {
    const pt_table_origin *a = &((const pt_table_block *)left)->origin,
                          *b = &((const pt_table_block *)right)->origin;
    if (a->input != b->input)
        return a->input < b->input ? -1 : 1;
    return (a->page > b->page) - (a->page < b->page);
}

/* Columns come in the order in which the inputs first have them. */
static void unite_columns(pt_rowset *table, const GPtrArray *used) {
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    size_t most = 0;
    for (size_t i = 0; i < used->len; i++)
        most += ((pt_table_layout *)used->pdata[i])->count;
    int *indices = g_new(int, most);
    for (size_t i = 0; i < used->len; i++) {
        pt_table_layout *layout = used->pdata[i];
        layout->sources = g_new(int, most);
        for (size_t place = 0; place < most; place++)
            layout->sources[place] = -1;
        for (uint32_t c = 0; c < layout->count; c++) {
            char *name = (char *)layout->columns[c].name;
            int *place = g_hash_table_lookup(places, name);
            if (!place) {
                place = &indices[table->names->len];
                *place = (int)table->names->len;
                g_hash_table_insert(places, name, place);
                g_ptr_array_add(table->names, name);
            }
            layout->sources[*place] = (int)c;
        }
    }
    g_free(indices);
}

void pt_rowset_settle(pt_rowset *table) {
    g_array_sort(table->blocks, by_page); /* stable */
    g_autoptr(GPtrArray) used = g_ptr_array_new();
    size_t kept = 0;
    for (size_t i = 0; i < table->blocks->len; i++) {
        pt_table_block block = g_array_index(table->blocks, pt_table_block, i);
        if (g_hash_table_contains(table->dropped, &(int64_t){(int64_t)block.origin.input}))
            continue;
        if (!g_ptr_array_find(used, block.layout, NULL))
            g_ptr_array_add(used, block.layout);
        table->rows += block.rows;
        table->named |= block.origin.file != NULL;
        table->paged |= block.origin.paged;
        if (block.rows)
            g_array_index(table->blocks, pt_table_block, kept++) = block;
    }
    g_array_set_size(table->blocks, kept);
    unite_columns(table, used);
}

pt_table_cell *pt_rowset_load(const pt_rowset *table, const pt_table_block *block,
                              pt_error **error) {
    size_t bytes = (size_t)block->rows * block->layout->count * sizeof(pt_table_cell);
    pt_table_cell *cells = pt_alloc(bytes, 1, error);
    if (!cells)
        return NULL;
    if (pt_store_read(table->cells, block->offset, cells, bytes, error))
        return cells;
    pt_free(cells);
    return NULL;
}
