/* The device's side of primitives/scan/arrays.h: counts, and each work-group's share of them. */

#define COUNT(name) ulong name##_most, global const ulong *name##_stored, ulong name##_at
#define COUNT_OF(name) (name##_stored ? min(name##_most, name##_stored[name##_at]) : name##_most)

/* Shares are whole tiles, in the groups' order. The last ones may be short or empty. */
static inline ulong share_size(ulong count, uint tile) {
    uint tiles = (uint)((count + tile - 1) / tile), groups = (uint)get_num_groups(0);
    return (ulong)((tiles + groups - 1) / groups) * tile;
}
