/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_BASE_MAP_H
#define CYC_BASE_MAP_H

#include <stdbool.h>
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

/* The index of a key's entry, or size. */
size_t cyc_map_find(const struct cyc_map *map, uint64_t key);

/* The index of the entry whose count cyc_map_at() returned. */
static inline size_t cyc_map_index(const struct cyc_map *map, const uint64_t *count)
{
	return (size_t)((const char *)count - (const char *)map->entries) / sizeof(*map->entries);
}

/* Adds to the count of a key; false when memory runs out. */
static inline bool cyc_map_add(struct cyc_map *map, uint64_t key, uint64_t amount)
{
	uint64_t *count = cyc_map_at(map, key);

	if (count)
		*count += amount;
	return count;
}

/* Adds the counts of another map; false when memory runs out. */
bool cyc_map_merge(struct cyc_map *map, const struct cyc_map *other);

/* Forgets all keys and keeps the memory. */
void cyc_map_clear(struct cyc_map *map);
void cyc_map_release(struct cyc_map *map);

#endif
