/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_CHIP_SPIN_H
#define CYC_SIM_CHIP_SPIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SIM_SPIN_LOOPS 4
#define SIM_SPIN_REPORTS 8

struct sim_board;

/* One instruction that keeps reading one register, with no write to a peripheral in between. */
struct sim_spin_loop {
	uint32_t pc, address, value, exception, reads;
	uint64_t last_cycles;
};

/* Tells the user of firmware that waits for a register which will never change. */
struct sim_spin {
	bool by_core; /* the access in progress is the firmware's */
	struct sim_spin_loop loops[SIM_SPIN_LOOPS];
	uint32_t reported[SIM_SPIN_REPORTS];
	size_t report_count;
};

void sim_spin_note_read(struct sim_board *board, uint32_t address, uint32_t value);

/* The firmware has written a register, or waits for one that will change. */
void sim_spin_note_progress(struct sim_board *board);

/* The value that the user has given a register. */
bool sim_spin_find_stub(const struct sim_board *board, uint32_t address, uint32_t *value);

/* Prints a message about the instruction at an address, with its function and its line. */
void sim_spin_say(const struct sim_board *board, uint32_t pc, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

#endif
