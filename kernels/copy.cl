/* Plain fills and copies. The copy is also the yardstick of memory bandwidth. */

kernel void copy_vectors(global const uint4 *from, ulong from_start, global uint4 *to,
                         ulong to_start, ulong count) {
    ulong i = get_global_id(0);
    if (i < count)
        to[to_start + i] = from[from_start + i];
}

kernel void zero_words(global uint *words, ulong start, ulong count) {
    ulong i = get_global_id(0);
    if (i < count)
        words[start + i] = 0;
}
