/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_CHIP_CHIP_H
#define CYC_SIM_CHIP_CHIP_H

#include "sim/config.h"

#define SIM_CORE_NAMES "m4|m0plus|m7|m33"
#define SIM_CHIP_NAMES "stm32f4|stm32g0|stm32f7|stm32l5|rp2040|rp2350|nrf52|unknown"

enum sim_architecture {
	SIM_V6M,
	SIM_V7M,
	SIM_V8M
};

struct sim_core {
	const char *name;
	int unicorn_model;
	enum sim_architecture architecture;
	uint32_t cpuid, mvfr[3];
	uint32_t dpidr, ap_idr;
	uint32_t increment_block; /* bytes within which TAR increments */
	uint8_t priority_mask, entry_cycles;
	uint8_t fpb_revision, breakpoints, watchpoints;
	bool has_lock;
};

/* A read-only word by which a debugger knows the chip. */
struct sim_constant {
	uint32_t address, value;
};

enum sim_family {
	SIM_STM32,
	SIM_RP,
	SIM_NRF,
	SIM_OTHER
};

struct sim_chip {
	const char *name;
	enum sim_family family;
	uint8_t core;
	uint32_t dpidr;     /* 0: the core's usual one */
	uint32_t target_id; /* on DP version 2 and later */
	uint32_t flash;
	uint32_t dbgmcu;     /* base address, or 0 */
	uint32_t dbgmcu_key; /* the RCC register whose bit 27 clocks DBGMCU, or 0 */
	bool has_dbg_sleep;
	uint32_t trace_enable, trace_bits; /* the register and bits that connect the SWO pin */
	struct sim_constant constants[9];
};

const struct sim_core *sim_core_of(const struct sim_config *config);
const struct sim_chip *sim_chip_of(const struct sim_config *config);

/* Fills in what the user left to the chip and the core, and refuses what does not fit them. */
int sim_chip_complete(struct sim_config *config, struct cyc_error *err);

#endif
