/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_TARGET_CHIPS_H
#define CYC_TARGET_CHIPS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum cyc_architecture {
	CYC_ARMV6M = 1 << 0,
	CYC_ARMV7M = 1 << 1,
	CYC_ARMV8M_BASELINE = 1 << 2,
	CYC_ARMV8M_MAINLINE = 1 << 3,
};

struct cyc_core_model {
	uint16_t part; /* CPUID bits 15:4 */
	enum cyc_architecture architecture;
	const char *name;
};

/* NULL for a core that is not Arm's own. */
const struct cyc_core_model *cyc_core_model_find(uint32_t cpuid);

const char *cyc_architecture_name(enum cyc_architecture architecture);

/* Bits to set in one of a vendor's debug registers; address 0 for none. */
struct cyc_bits {
	uint32_t address;
	uint32_t mask;
};

/* A timer that is made to switch power transistors. */
struct cyc_motor_timer {
	const char *name; /* NULL ends the list */
	uint32_t address;
	uint32_t clock_mask; /* its bit in the chip's motor_clocks register */
	bool is_hrtim;
};

#define CYC_CHIP_MAX_IDS 12
#define CYC_CHIP_MAX_MOTOR_TIMERS 4

struct cyc_chip {
	const char *name;
	/* It is this chip if its core has that architecture and the masked register holds one of the ids. */
	enum cyc_architecture architecture;
	uint16_t part; /* and is this core, unless 0 */
	struct cyc_bits id;
	uint32_t ids[CYC_CHIP_MAX_IDS];

	struct cyc_bits watchdogs[2]; /* stop them while the core is halted */
	/* Never an HRTIM: frozen, it holds an output on or puts it in a fault state that outlasts the halt.
	 */
	struct cyc_bits timers[4];
	bool pauses_itself;             /* watchdog and timer stop in a halt unasked */
	struct cyc_bits sleep_clock;    /* keeps the core's clock and the bus on in sleep */
	struct cyc_bits swo[2];         /* route SWO to its pin */
	uint32_t swo_block, swo_funnel; /* where SWO is a unit of its own, in place of the TPIU */
	uint32_t trace_hz;              /* if SWO's clock is not the core's */
	const char *cores;              /* what --core selects, on a chip with several */
	uint32_t software_irq; /* a register outside the core through which code requests interrupts, or 0 */

	uint32_t motor_clocks; /* the register that enables the clocks of the motor timers */
	struct cyc_motor_timer motor_timers[CYC_CHIP_MAX_MOTOR_TIMERS];
};

extern const struct cyc_chip cyc_chips[];
extern const size_t cyc_chip_count;

#endif
