/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_IMAGE_CODE_INSTRUCTION_H
#define CYC_IMAGE_CODE_INSTRUCTION_H

/* Where control can go from one instruction. */

#include "image/image.h"

enum cyc_instruction_kind {
	CYC_INSTRUCTION_PLAIN,
	CYC_INSTRUCTION_BRANCH, /* to target */
	CYC_INSTRUCTION_CALL,   /* of target */
	CYC_INSTRUCTION_RETURN,
	CYC_INSTRUCTION_TABLE,
	CYC_INSTRUCTION_SVC,
	CYC_INSTRUCTION_POINTER_CALL,
	CYC_INSTRUCTION_UNKNOWN, /* only running it tells; or the image has no instruction there */
};

struct cyc_instruction {
	enum cyc_instruction_kind kind;
	uint32_t size;
	uint32_t target;
	bool may_pass; /* control can go straight on to the next one, without a call between */
};

struct cyc_instruction cyc_instruction_at(const struct cyc_image *image, uint32_t address);

/* Where an entry of a CYC_INSTRUCTION_TABLE leads; false past its last. */
bool cyc_instruction_table_target(const struct cyc_image *image, uint32_t address, uint32_t index,
				  uint32_t *target);

/* Whether a return instruction of the function may lead elsewhere than to its return address. */
bool cyc_function_returns_elsewhere(const struct cyc_image *image, const struct cyc_function *function);

#endif
