/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "target/reset_check.h"

#define PART_M4 0xc24
#define PART_M7 0xc27
/* MISC_DIFPROG holds 0x001160 or 0x001170, then the revision. */
#define IMXRT11_ID 0x40c84800U
#define IS_IMXRT11(id) ((id) >> 8 == 0x1160 || (id) >> 8 == 0x1170)

int cyc_target_check_reset(struct cyc_target *target, struct cyc_error *err)
{
	const struct cyc_core_info *core = &target->core;
	const bool may_be = !core->chip && (core->part == PART_M7 || core->part == PART_M4);
	uint32_t id = 0;
	const int status = may_be ? cyc_target_read_id(target, IMXRT11_ID, &id, err) : 0;

	if (status || !IS_IMXRT11(id))
		return status;
	return cyc_fail(
		err, CYC_UNSUPPORTED,
		"an i.MX RT%x either ignores a debugger's reset, or then stays in its boot ROM; have cyccnt "
		"wait for a reset, and reset the board yourself",
		id >> 8);
}
