/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The breakpoint unit. */
#include "sim/board.h"

bool sim_fpb_matches(const struct sim_board *board, uint32_t pc)
{
	if (!board->debug.fpb_enabled || !sim_cpu_flagged(&board->cpu, pc))
		return false;
	for (unsigned i = 0; i < board->config.breakpoints; i++) {
		uint32_t value = board->debug.breakpoints[i];

		if (board->core->fpb_revision == 2 ? value == (pc | 1)
						   : value & 1 && (value & 0x1ffffffc) == (pc & ~3U) &&
							     value >> (pc & 2 ? 31 : 30) & 1)
			return true;
	}
	return false;
}

uint32_t sim_fpb_read(const struct sim_board *board, uint32_t offset)
{
	uint32_t count = (uint32_t)board->config.breakpoints, index = offset / 4 - 2;
	bool has_literals = board->core->fpb_revision == 1 && board->core->architecture == SIM_V7M;

	if (offset)
		return index < count ? board->debug.breakpoints[index] : 0;
	return (board->core->fpb_revision - 1U) << 28 | count >> 4 << 12 | (has_literals ? 2U << 8 : 0) |
	       (count & 0xf) << 4 | board->debug.fpb_enabled;
}

static void flag_breakpoint(struct sim_board *board, uint32_t value, int change)
{
	if (value & 1)
		sim_cpu_flag(&board->cpu, value & 0x1ffffffc, 4, change);
}

void sim_fpb_write(struct sim_board *board, uint32_t offset, uint32_t value)
{
	uint32_t index = offset / 4 - 2;

	if (!offset && value & 2)
		board->debug.fpb_enabled = value & 1;
	if (index >= board->config.breakpoints)
		return;
	flag_breakpoint(board, board->debug.breakpoints[index], -1);
	board->debug.breakpoints[index] = board->core->fpb_revision == 1 ? value & 0xdffffffd : value;
	flag_breakpoint(board, value, +1);
}

void sim_fpb_clear(struct sim_board *board)
{
	board->debug.fpb_enabled = false;
	for (uint32_t i = 0; i < board->config.breakpoints; i++)
		sim_fpb_write(board, 8 + 4 * i, 0);
}
