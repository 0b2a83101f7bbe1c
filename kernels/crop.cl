/* A work-item makes 16 bytes of a row, from the aligned words that they lie in. */
kernel void crop(BAND(in), BAND(out), uint left_bytes, uint vectors, ulong rows) {
    ulong y = get_global_id(0) / vectors;
    uint index = get_global_id(0) - y * vectors, shift = left_bytes % 4 * 8;
    if (y >= rows)
        return;
    global const uint *words = (global const uint *)ROW(in, y) + left_bytes / 4 + 4 * index;
    uint4 low = vload4(0, words), high = (uint4)(low.yzw, words[4]);
    ((global uint4 *)ROW(out, y))[index] = shift ? low >> shift | high << (32 - shift) : low;
}
