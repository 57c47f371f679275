/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/map.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static uint32_t *find_slot(const struct cyc_map *map, uint64_t key)
{
	const size_t mask = map->slot_count - 1;
	size_t index = (size_t)((key ^ key >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32) & mask;

	while (map->slots[index] && map->entries[map->slots[index] - 1].key != key)
		index = (index + 1) & mask;
	return &map->slots[index];
}

static bool grow(struct cyc_map *map)
{
	const size_t slot_count = map->slot_count ? map->slot_count * 2 : 64;
	struct cyc_count *entries = reallocarray(map->entries, slot_count / 2, sizeof(*entries));

	if (!entries)
		return false;
	map->entries = entries;

	uint32_t *slots = calloc(slot_count, sizeof(*slots));

	if (!slots)
		return false;
	free(map->slots);
	map->slots = slots;
	map->slot_count = slot_count;
	for (size_t i = 0; i < map->size; i++)
		*find_slot(map, entries[i].key) = (uint32_t)i + 1;
	return true;
}

uint64_t *cyc_map_at(struct cyc_map *map, uint64_t key)
{
	uint32_t *slot = map->slot_count ? find_slot(map, key) : NULL;

	if (slot && *slot)
		return &map->entries[*slot - 1].count;
	if (!slot || map->size == map->slot_count / 2) {
		if (!grow(map))
			return NULL;
		slot = find_slot(map, key);
	}
	map->entries[map->size] = (struct cyc_count){ .key = key };
	*slot = (uint32_t)++map->size;
	return &map->entries[map->size - 1].count;
}

uint64_t cyc_map_get(const struct cyc_map *map, uint64_t key)
{
	const uint32_t slot = map->slot_count ? *find_slot(map, key) : 0;

	return slot ? map->entries[slot - 1].count : 0;
}

size_t cyc_map_find(const struct cyc_map *map, uint64_t key)
{
	const uint32_t slot = map->slot_count ? *find_slot(map, key) : 0;

	return slot ? slot - 1 : map->size;
}

bool cyc_map_merge(struct cyc_map *map, const struct cyc_map *other)
{
	for (size_t i = 0; i < other->size; i++)
		if (!cyc_map_add(map, other->entries[i].key, other->entries[i].count))
			return false;
	return true;
}

void cyc_map_clear(struct cyc_map *map)
{
	if (map->size)
		memset(map->slots, 0, map->slot_count * sizeof(*map->slots));
	map->size = 0;
}

void cyc_map_release(struct cyc_map *map)
{
	free(map->entries);
	free(map->slots);
	*map = (struct cyc_map){ 0 };
}
