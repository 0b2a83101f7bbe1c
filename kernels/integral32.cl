/* Integral images in 32 bits. The pixels are read twice, and the result is written once: sum each
 * column over strips of rows, add those up from strip to strip, then give each strip a work-group.
 * A work-item takes four columns, a quad. Groups in the second row of a launch square the pixels.
 */

#define STRIP_ROWS 16
#define SCAN_COLUMNS 8

static inline uint4 widened(uchar4 pixels) {
    uint4 values = convert_uint4(pixels);
    return get_group_id(1) ? values * values : values;
}

/* Below the image, the last row repeats; nothing that it adds to is used. */
#define QUAD_AT(y, quad) (((global const uchar4 *)ROW(pixels, min((y), rows - 1)))[quad])

kernel void integral32_total_strips(global uint4 *columns, BAND(pixels), uint quads, uint rows,
                                    uint strips) {
    uint strip = (uint)get_global_id(0) / quads, quad = (uint)get_global_id(0) % quads;
    if (strip >= strips)
        return;
    uint4 total = 0;
#pragma unroll
    for (uint y = 0; y < STRIP_ROWS; y++)
        total += widened(QUAD_AT(strip * STRIP_ROWS + y, quad));
    columns[(get_group_id(1) * strips + strip) * quads + quad] = total;
}

/* Leaves in each strip the sums of those above it. A column is shared among several work-items. */
kernel void integral32_scan_strips(global uint4 *columns, uint quads, uint strips) {
    local uint4 totals[GROUP_SIZE];
    uint item = (uint)get_local_id(0), parts = GROUP_SIZE / SCAN_COLUMNS;
    uint quad = (uint)get_group_id(0) * SCAN_COLUMNS + item % SCAN_COLUMNS;
    uint share = (strips + parts - 1) / parts, first = item / SCAN_COLUMNS * share;
    uint end = quad < quads ? min(first + share, strips) : 0;
    columns += get_group_id(1) * strips * quads + quad;

    uint4 sum = 0;
#pragma unroll 4
    for (uint strip = first; strip < end; strip++)
        sum += columns[(ulong)strip * quads];
    totals[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum = 0;
    for (uint other = item % SCAN_COLUMNS; other < item; other += SCAN_COLUMNS)
        sum += totals[other];
    for (uint strip = first; strip < end; strip++) {
        uint4 own = columns[(ulong)strip * quads];
        columns[(ulong)strip * quads] = sum;
        sum += own;
    }
}

/* All rows of a strip are scanned at once: each work-item takes a run of one row's quads. */
#define RUN STRIP_ROWS
#define RUNS (GROUP_SIZE / RUN)

kernel void integral32_fill_strips(BAND(sums), BAND(squares), global const uint4 *columns,
                                   BAND(pixels), uint quads, uint rows) {
    local uint in_run[STRIP_ROWS * RUNS][RUN + 1];
    local uint before_run[STRIP_ROWS * RUNS];
    uint item = (uint)get_local_id(0), top = (uint)get_group_id(0) * STRIP_ROWS;
    bool squared = get_group_id(1);
    global uchar *result = squared ? ROW(squares, top) : ROW(sums, top);
    ulong pitch = squared ? squares_pitch : sums_pitch;
    columns += (get_group_id(1) * get_num_groups(0) + get_group_id(0)) * quads;

    uint to_the_left = 0; /* of row item / RUNS */
    for (uint first = 0; first < quads; first += GROUP_SIZE) {
        uint quad = min(first + item, quads - 1);
        uchar4 own[STRIP_ROWS];
#pragma unroll
        for (uint y = 0; y < STRIP_ROWS; y++)
            own[y] = QUAD_AT(top + y, quad);
        uint4 down = columns[quad];
        uint total = down.x + down.y + down.z + down.w;
#pragma unroll
        for (uint y = 0; y < STRIP_ROWS; y++) {
            uint4 values = widened(own[y]);
            total += values.x + values.y + values.z + values.w;
            in_run[y * RUNS + item / RUN][item % RUN] = total;
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        total = 0;
#pragma unroll
        for (uint i = 0; i < RUN; i++) {
            uint value = in_run[item][i];
            in_run[item][i] = total;
            total += value;
        }
        in_run[item][RUN] = total;
        barrier(CLK_LOCAL_MEM_FENCE);

        uint before = to_the_left;
#pragma unroll
        for (uint run = 0; run < RUNS; run++) {
            uint value = in_run[item / RUNS * RUNS + run][RUN];
            before += run < item % RUNS ? value : 0;
            to_the_left += value;
        }
        before_run[item] = before;
        barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll
        for (uint y = 0; y < STRIP_ROWS; y++) {
            uint run = y * RUNS + item / RUN;
            down += widened(own[y]);
            uint4 value;
            value.x = before_run[run] + in_run[run][item % RUN] + down.x;
            value.y = value.x + down.y;
            value.z = value.y + down.z;
            value.w = value.z + down.w;
            if (first + item < quads && top + y < rows)
                ((global uint4 *)(result + y * pitch))[quad] = value;
        }
    }
}
