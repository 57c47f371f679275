/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_IMAGE_CODE_DISASM_H
#define CYC_IMAGE_CODE_DISASM_H

#include "image/image.h"

struct cyc_instruction {
	uint32_t size;  /* in bytes: add it to reach the next */
	bool is_data;   /* a literal pool or a branch table */
	char text[160]; /* "bl 0x8000188 <crc32>" or ".word 0x20000408"; clean text */
};

/* False if the image has no bytes at the address. */
bool cyc_disasm_at(struct cyc_image *image, uint32_t address, struct cyc_instruction *instruction);

/* Whether an instruction starts at the address: it is not data, padding or the second half of one. */
bool cyc_disasm_is_start(const struct cyc_image *image, uint32_t address);

#endif
