/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds a global or static variable by its name. Private to this folder. */
#ifndef CYC_IMAGE_DATA_GLOBALS_H
#define CYC_IMAGE_DATA_GLOBALS_H

#include "image/debug.h"

struct cyc_global {
	bool has_die; /* else only the symbol table knows it */
	Dwarf_Die die;
	uint32_t address; /* unless it is in pieces */
	uint32_t size;    /* of its symbol, without a DIE */
	bool in_pieces;   /* the compiler has split a struct or an array into separate variables */
};

/* name may have scopes, as in "motor::step::count"; file may be NULL. Fails with CYC_INVALID and the reason.
 */
int cyc_global_find(struct cyc_image *image, const char *file, const char *name, struct cyc_global *global,
		    struct cyc_error *err);

/* Where size bytes at an offset of the variable lie. False if the compiler has not kept them. */
bool cyc_global_address(const struct cyc_image *image, struct cyc_global *global, uint32_t offset,
			uint32_t size, uint32_t *address);

#endif
