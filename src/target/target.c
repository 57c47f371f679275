/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Attaching to a target, and finding out what it is. */
#include "target/target.h"

#include "base/array.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

#define CPUID_ARCHITECTURE_MAIN 0xf
#define DWT_DEVARCH 0xe0001fbcU
#define DWT_DEVARCH_IS_V8(devarch) (((devarch)&0xfff0ffffU) == 0x47701a02U)

static int identify_core(struct cyc_target *target, struct cyc_error *err)
{
	struct cyc_core_info *core = &target->core;
	uint32_t cpuid;
	uint32_t fp_ctrl;
	int status = cyc_target_read_cpuid(target, &cpuid, err);

	if (!status)
		status = cyc_target_read(target, FP_CTRL, &fp_ctrl, 1, err);
	if (status)
		return status;

	const struct cyc_core_model *model = cyc_core_model_find(cpuid);
	const bool mainline = (cpuid >> 16 & 0xf) == CPUID_ARCHITECTURE_MAIN;
	uint32_t devarch = 0;

	snprintf(core->revision, sizeof(core->revision), "r%up%u", cpuid >> 20 & 0xf, cpuid & 0xf);
	core->breakpoints = CYC_MIN(FP_CTRL_NUM_CODE(fp_ctrl), CYC_MAX_BREAKPOINTS);
	core->part = model ? model->part : 0;
	core->fpb_revision = FP_CTRL_REVISION(fp_ctrl);
	if (model) {
		cyc_text_copy(core->name, sizeof(core->name), model->name);
		core->architecture = model->architecture;
		return 0;
	}
	snprintf(core->name, sizeof(core->name), "core with CPUID 0x%08x", cpuid);
	status = cyc_target_read(target, DWT_DEVARCH, &devarch, 1, err);
	if (DWT_DEVARCH_IS_V8(devarch))
		core->architecture = mainline ? CYC_ARMV8M_MAINLINE : CYC_ARMV8M_BASELINE;
	else
		core->architecture = mainline ? CYC_ARMV7M : CYC_ARMV6M;
	return status;
}

static int identify_chip(struct cyc_target *target, struct cyc_error *err)
{
	uint32_t address = 0;
	uint32_t id = 0;

	for (const struct cyc_chip *chip = cyc_chips; chip < cyc_chips + cyc_chip_count; chip++) {
		if (chip->architecture != target->core.architecture ||
		    (chip->part && chip->part != target->core.part))
			continue;
		if (chip->id.address != address) {
			address = chip->id.address;

			const int status = cyc_target_read_id(target, address, &id, err);

			if (status)
				return status;
		}
		for (size_t i = 0; i < CYC_CHIP_MAX_IDS && chip->ids[i]; i++) {
			if ((id & chip->id.mask) == chip->ids[i]) {
				target->core.chip = chip;
				return 0;
			}
		}
	}
	return 0;
}

static int examine(struct cyc_target *target, struct cyc_error *err)
{
	int status = identify_chip(target, err);

	if (!status)
		status = cyc_target_keep_clock_in_sleep(target, err);
	if (!status)
		status = cyc_target_examine_dwt(target, err);
	if (status)
		cyc_target_restore(target, 0, &(struct cyc_error){ 0 });
	/* The flag may be from power-on, long ago. */
	target->resets = 0;
	return status;
}

static int attach(struct cyc_target *target, const struct cyc_probe_options *options, struct cyc_error *err)
{
	int status = cyc_link_open(options, &target->link, err);

	if (!status)
		status = cyc_journal_open(&target->journal, target->link->info.name, target->link->info.core,
					  err);
	if (!status)
		status = cyc_target_examine_sleep(target, false, err);
	if (!status)
		status = identify_core(target, err);
	if (!status)
		status = cyc_target_undo_killed_run(target, err);
	return status ? status : examine(target, err);
}

static void release(struct cyc_target *target)
{
	cyc_journal_close(&target->journal);
	cyc_link_close(target->link);
	free(target);
}

int cyc_target_open(const struct cyc_probe_options *options, struct cyc_target **target,
		    struct cyc_error *err)
{
	struct cyc_target *opened = calloc(1, sizeof(*opened));

	if (!opened)
		return cyc_fail_memory(err);

	const int status = attach(opened, options, err);

	if (status)
		release(opened);
	else
		*target = opened;
	return status;
}

void cyc_target_close(struct cyc_target *target)
{
	struct cyc_error ignored;

	if (!target)
		return;
	if (!target->restore_failed)
		cyc_target_restore(target, 0, &ignored);
	release(target);
}
