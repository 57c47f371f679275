/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_BASE_ARRAY_H
#define CYC_BASE_ARRAY_H

#include <stddef.h>

#define CYC_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define CYC_MIN(a, b) ((a) < (b) ? (a) : (b))
#define CYC_MAX(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for qsort. */
#define CYC_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* A growing array. Zero-initialise it, and free() its items. */
#define CYC_ARRAY(type)                                                                                      \
	struct {                                                                                             \
		type *items;                                                                                 \
		size_t count;                                                                                \
		size_t capacity;                                                                             \
	}

/* Adds one zeroed item to a CYC_ARRAY and points at it; NULL when memory runs out. Earlier items may move. */
#define cyc_array_push(array)                                                                                \
	cyc_array_extend(&(array)->items, &(array)->count, &(array)->capacity, sizeof(*(array)->items))

void *cyc_array_extend(void *items_address, size_t *count, size_t *capacity, size_t item_size);

#endif
