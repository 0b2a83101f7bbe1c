/* Disjoint sets, as an array of parents. A parent is never above its child, so the root of a set is
 * its first member. */
#ifndef PT_PLUGINS_OBJECTS_FOREST_H
#define PT_PLUGINS_OBJECTS_FOREST_H

#include <stdint.h>

static inline uint32_t pt_forest_root(uint32_t *parents, uint32_t member) {
    while (parents[member] != member)
        member = parents[member] = parents[parents[member]];
    return member;
}

/* Returns the root. */
static inline uint32_t pt_forest_unite(uint32_t *parents, uint32_t a, uint32_t b) {
    a = pt_forest_root(parents, a);
    b = pt_forest_root(parents, b);
    return parents[a] = parents[b] = a < b ? a : b;
}

#endif
