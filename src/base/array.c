/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/array.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

void *cyc_array_extend(void *items_address, size_t *count, size_t *capacity, size_t item_size)
{
	uint8_t *items;

	memcpy(&items, items_address, sizeof(items));
	if (*count == *capacity) {
		const size_t larger = *capacity ? *capacity * 2 : 8;

		items = reallocarray(items, larger, item_size);
		if (!items)
			return NULL;
		memcpy(items_address, &items, sizeof(items));
		*capacity = larger;
	}
	return memset(items + (*count)++ * item_size, 0, item_size);
}
