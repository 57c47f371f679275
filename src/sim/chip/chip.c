/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/chip/chip.h"

#include <unicorn/unicorn.h>

enum {
	M4,
	M0PLUS,
	M7,
	M33
};

/* In the order of SIM_CORE_NAMES. */
static const struct sim_core cores[] = {
	{ .name = "m4",
	  .unicorn_model = UC_CPU_ARM_CORTEX_M4,
	  .architecture = SIM_V7M,
	  .cpuid = 0x410fc241,
	  .mvfr = { 0x10110021, 0x11000011, 0 },
	  .dpidr = 0x2ba01477,
	  .ap_idr = 0x24770011,
	  .increment_block = 4096,
	  .priority_mask = 0xf0,
	  .entry_cycles = 12,
	  .fpb_revision = 1,
	  .breakpoints = 6,
	  .watchpoints = 4 },
	{ .name = "m0plus",
	  .unicorn_model = UC_CPU_ARM_CORTEX_M0,
	  .architecture = SIM_V6M,
	  .cpuid = 0x410cc601,
	  .dpidr = 0x0bc11477,
	  .ap_idr = 0x04770031,
	  .increment_block = 1024,
	  .priority_mask = 0xc0,
	  .entry_cycles = 15,
	  .fpb_revision = 1,
	  .breakpoints = 4,
	  .watchpoints = 2 },
	{ .name = "m7",
	  .unicorn_model = UC_CPU_ARM_CORTEX_M7,
	  .architecture = SIM_V7M,
	  .cpuid = 0x411fc270,
	  .mvfr = { 0x10110221, 0x12000011, 0x40 },
	  .dpidr = 0x5ba02477,
	  .ap_idr = 0x74770001,
	  .increment_block = 1024,
	  .priority_mask = 0xf0,
	  .entry_cycles = 12,
	  .fpb_revision = 2,
	  .breakpoints = 8,
	  .watchpoints = 4,
	  .has_lock = true },
	{ .name = "m33",
	  .unicorn_model = UC_CPU_ARM_CORTEX_M33,
	  .architecture = SIM_V8M,
	  .cpuid = 0x410fd212,
	  .mvfr = { 0x10110021, 0x11000011, 0x40 },
	  .dpidr = 0x0be12477,
	  .ap_idr = 0x14770015,
	  .increment_block = 1024,
	  .priority_mask = 0xe0,
	  .entry_cycles = 12,
	  .fpb_revision = 2,
	  .breakpoints = 8,
	  .watchpoints = 4 },
};

/* In the order of SIM_CHIP_NAMES; the first four are the default chips of the four cores. */
static const struct sim_chip chips[] = {
	{ .name = "stm32f4",
	  .family = SIM_STM32,
	  .core = M4,
	  .flash = 0x08000000,
	  .dbgmcu = 0xe0042000,
	  .has_dbg_sleep = true,
	  .trace_enable = 0xe0042004,
	  .trace_bits = 0x20,
	  .constants = { { 0xe0042000, 0x10016413 }, { 0x1fff7a20, 1024U << 16 } } },
	{ .name = "stm32g0",
	  .family = SIM_STM32,
	  .core = M0PLUS,
	  .flash = 0x08000000,
	  .dbgmcu = 0x40015800,
	  .dbgmcu_key = 0x4002103c,
	  .constants = { { 0x40015800, 0x10016467 }, { 0x1fff75e0, 512 }, { 0x40022020, 0xfffffeaa } } },
	{ .name = "stm32f7",
	  .family = SIM_STM32,
	  .core = M7,
	  .target_id = 0x04510041,
	  .flash = 0x08000000,
	  .dbgmcu = 0xe0042000,
	  .has_dbg_sleep = true,
	  .trace_enable = 0xe0042004,
	  .trace_bits = 0x20,
	  .constants = { { 0xe0042000, 0x10016451 },
			 { 0x1ff0f440, 1024U << 16 },
			 { 0x40023c14, 0xffffaafd } } },
	{ .name = "stm32l5",
	  .family = SIM_STM32,
	  .core = M33,
	  .target_id = 0x04720041,
	  .flash = 0x08000000,
	  .dbgmcu = 0xe0044000,
	  .trace_enable = 0xe0044004,
	  .trace_bits = 0x30,
	  .constants = { { 0xe0044000, 0x20016472 }, { 0x0bfa05e0, 512 }, { 0x40022040, 0x7feff8aa } } },
	{ .name = "rp2040",
	  .family = SIM_RP,
	  .core = M0PLUS,
	  .dpidr = 0x0bc12477,
	  .target_id = 0x01002927,
	  .flash = 0x10000000,
	  .constants = { { 0x40000000, 0x20002927 } } },
	{ .name = "rp2350",
	  .family = SIM_RP,
	  .core = M33,
	  .dpidr = 0x4c013477,
	  .target_id = 0x00040927,
	  .flash = 0x10000000,
	  .constants = { { 0x40000000, 0x20004927 } } },
	{ .name = "nrf52",
	  .family = SIM_NRF,
	  .core = M4,
	  .trace_enable = 0x4000055c,
	  .trace_bits = 0x10000,
	  .constants = { { 0x10000010, 4096 },
			 { 0x10000014, 128 },
			 { 0x10000100, 0x52832 },
			 { 0x10000104, 0x41414530 },
			 { 0x1000010c, 64 },
			 { 0x10000110, 512 },
			 /* The reset and NFC pins are set up in UICR, or start-up code would write there. */
			 { 0x10001200, 21 },
			 { 0x10001204, 21 },
			 { 0x1000120c, 0xfffffffe } } },
	{ .name = "unknown", .family = SIM_OTHER, .core = M4, .flash = 0x08000000 },
};

const struct sim_core *sim_core_of(const struct sim_config *config)
{
	return &cores[config->core];
}

const struct sim_chip *sim_chip_of(const struct sim_config *config)
{
	return &chips[config->chip];
}

int sim_chip_complete(struct sim_config *config, struct cyc_error *err)
{
	if (config->chip == SIM_UNSET)
		config->chip = config->core == SIM_UNSET ? M4 : config->core;

	const struct sim_chip *chip = sim_chip_of(config);

	if (config->core == SIM_UNSET)
		config->core = chip->core;
	if (config->core != chip->core && chip->family != SIM_OTHER)
		return cyc_fail(err, CYC_INVALID, "the core of %s is %s; --chip unknown takes any core",
				chip->name, cores[chip->core].name);

	const struct sim_core *core = sim_core_of(config);

	if (config->breakpoints == SIM_UNSET)
		config->breakpoints = core->breakpoints;
	if (config->watchpoints == SIM_UNSET)
		config->watchpoints = core->watchpoints;
	if (config->dwt_lock == SIM_UNSET)
		config->dwt_lock = core->has_lock ? SIM_LOCK_OPENS : SIM_LOCK_NONE;
	if (config->foreign_breakpoints > config->breakpoints ||
	    config->foreign_watchpoints > config->watchpoints)
		return cyc_fail(err, CYC_INVALID, "there are more foreign comparators than comparators");
	if (config->firmware_core && chip->family != SIM_RP)
		return cyc_fail(err, CYC_INVALID, "%s has one core, so --firmware-core does not apply",
				chip->name);
	if (config->ap && (chip->family == SIM_RP || chip->family == SIM_NRF))
		return cyc_fail(err, CYC_INVALID, "the access ports of %s are fixed, so --ap does not apply",
				chip->name);
	if (config->load_offset % 4)
		return cyc_fail(err, CYC_INVALID, "--load-offset must be a multiple of 4");
	return 0;
}
