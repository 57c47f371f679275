/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_BOARD_H
#define CYC_SIM_BOARD_H

#include "sim/chip/bus.h"
#include "sim/chip/peripherals.h"
#include "sim/chip/spin.h"
#include "sim/core/cpu.h"
#include "sim/debug/dwt.h"
#include "sim/debug/itm.h"
#include "sim/debug/swo.h"
#include "sim/truth/truth.h"

/* One core, with its memory, peripherals and debug units. It knows nothing of the host's clock. */
struct sim_board {
	struct sim_config config;
	const struct sim_chip *chip;
	const struct sim_core *core;
	const struct sim_vendor *vendor;
	struct sim_image image;
	CYC_ARRAY(struct sim_image) old_images; /* recorded calls point at their names */
	struct sim_memory memory;

	bool powered;
	bool in_reset;       /* the reset pin is held */
	bool reset_due;      /* before the next instruction */
	bool link_down;      /* the debug port has no power */
	bool port_powered;   /* the debugger asks for it */
	unsigned link_drops; /* how often it has lost its state */
	uint64_t next_event; /* the tick at which sim_board_update is due */
	struct cyc_random random;
	struct sim_swo *swo; /* what listens on the pin, or NULL */

	struct sim_cpu cpu;
	struct sim_nvic nvic;
	struct sim_peripherals peripherals;
	struct sim_spin spin;
	struct sim_debug debug;
	struct sim_dwt dwt;
	struct sim_itm itm;
	struct sim_truth truth;
};

/* With no config->elf, the core sleeps for ever. */
int sim_board_new(struct sim_board **result, const struct sim_config *config, struct cyc_error *err);
void sim_board_free(struct sim_board *board);

static inline uint64_t sim_board_ticks(const struct sim_board *board, double ns)
{
	return (uint64_t)(ns * (double)board->config.clock_hz / 1e9);
}

/* Runs the core up to a moment, in nanoseconds from the start. */
void sim_board_run(struct sim_board *board, double ns);

/* Brings timers and counters up to now. Call it before and after changing what they depend on. */
void sim_board_update(struct sim_board *board);

void sim_board_power(struct sim_board *board, bool on);
void sim_board_hold_reset(struct sim_board *board, bool held);
void sim_board_restart(struct sim_board *board);
void sim_board_wipe(struct sim_board *board, enum sim_wipe what);

/* Flashes another image and resets. If the file is refused, nothing has changed. */
int sim_board_load(struct sim_board *board, const char *path, struct cyc_error *err);

void sim_board_sleep(struct sim_board *board, enum sim_sleep until);
void sim_board_wake(struct sim_board *board);
bool sim_board_clocked_in_sleep(const struct sim_board *board);
bool sim_board_counter_gated(const struct sim_board *board);
bool sim_board_foreign_intact(const struct sim_board *board);

#endif
