/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_IMAGE_CODE_OPCODES_H
#define CYC_IMAGE_CODE_OPCODES_H

/* What the bare bits of a Thumb instruction tell, for code that may have come from a target. See the Armv8-M
 * Architecture Reference Manual, C2.2 and C2.3. */

#include <stdbool.h>
#include <stdint.h>

static inline bool cyc_opcode_is_wide(uint16_t first)
{
	return first >= 0xe800;
}

/* WFE or WFI. */
static inline bool cyc_opcode_sleeps(uint16_t first)
{
	return first == 0xbf20 || first == 0xbf30;
}

#endif
