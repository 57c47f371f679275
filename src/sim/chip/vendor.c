/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/chip/vendor.h"

#include "sim/board.h"

void sim_vendor_reset(struct sim_board *board)
{
	cyc_map_clear(&board->peripherals.held);
}

uint32_t sim_vendor_held(const struct sim_board *board, uint32_t address)
{
	return (uint32_t)cyc_map_get(&board->peripherals.held, address);
}

uint32_t sim_vendor_read(struct sim_board *board, uint32_t address)
{
	uint32_t value;

	return sim_timers_read(board, address, &value) ? value : sim_vendor_held(board, address);
}

void sim_vendor_write(struct sim_board *board, uint32_t address, uint32_t value, uint32_t lanes)
{
	if (sim_timers_write(board, address, value))
		return;

	uint64_t *held = cyc_map_at(&board->peripherals.held, address);

	if (held)
		*held = (*held & ~lanes) | value;
	sim_timers_follow_clocks(board);
}
