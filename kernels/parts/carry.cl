/* Adds to a 64-bit count kept as a low and a high word, as a device may have no wider atomics. */
static inline void add_with_carry(global uint *low, global uint *high, uint amount) {
    if (atomic_add(low, amount) > ~amount)
        atomic_inc(high);
}
