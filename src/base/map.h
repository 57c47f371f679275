/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_BASE_MAP_H
#define CYC_BASE_MAP_H

#include <stddef.h>
#include <stdint.h>

struct cyc_count {
	uint64_t key;
	uint64_t count;
};

/* Counts by key. Zero-initialise it. The entries lie densely, in order of first appearance. */
struct cyc_map {
	struct cyc_count *entries;
	size_t size;
	uint32_t *slots; /* open addressing: an entry's index plus 1, or 0 */
	size_t slot_count;
};

/* The count of a key, added as 0 if new; NULL when memory runs out. Valid until the next new key. */
uint64_t *cyc_map_at(struct cyc_map *map, uint64_t key);

/* The count of a key, or 0. */
uint64_t cyc_map_get(const struct cyc_map *map, uint64_t key);

/* Forgets all keys and keeps the memory. */
void cyc_map_clear(struct cyc_map *map);
void cyc_map_release(struct cyc_map *map);

#endif
