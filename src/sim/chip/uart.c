/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/text.h"
#include "sim/board.h"
#include "sim/chip/vendor.h"

#define BITS_PER_BYTE 10U
#define MAX_DIVIDER 0xfffffU

void sim_uarts_flush(struct sim_board *board)
{
	struct sim_uarts *uarts = &board->peripherals.uarts;

	uarts->line[uarts->length] = '\0';
	if (uarts->length && !board->config.no_uart)
		fprintf(stderr, "uart %u: %s\n", board->config.index, cyc_text_clean(uarts->line));
	uarts->length = 0;
}

void sim_uarts_print(struct sim_board *board, uint8_t byte)
{
	struct sim_uarts *uarts = &board->peripherals.uarts;

	if (byte && byte != '\r' && byte != '\n')
		uarts->line[uarts->length++] = (char)(byte == '\t' ? ' ' : byte);
	if (byte == '\n' || uarts->length == sizeof(uarts->line) - 1)
		sim_uarts_flush(board);
}

static uint32_t control_of(const struct sim_board *board, const struct sim_uart_unit *unit)
{
	return sim_held(&board->peripherals.held, unit->address + unit->layout->control);
}

static bool is_idle(const struct sim_board *board, size_t index)
{
	return board->cpu.now >= board->peripherals.uarts.idle_at[index];
}

/* Several UARTs can share a line. */
static bool is_line_high(const struct sim_board *board, unsigned irq)
{
	for (size_t i = 0; i < board->vendor->uart_count; i++) {
		const struct sim_uart_unit *unit = &board->vendor->uarts[i];

		if (unit->irq == irq && is_idle(board, i) &&
		    control_of(board, unit) & unit->layout->interrupts)
			return true;
	}
	return false;
}

uint64_t sim_uarts_sync(struct sim_board *board)
{
	const struct sim_uarts *uarts = &board->peripherals.uarts;
	uint64_t next = SIM_NEVER;

	for (size_t i = 0; uarts->interrupting >> i; i++) {
		const unsigned irq = board->vendor->uarts[i].irq;

		if (!(uarts->interrupting >> i & 1))
			continue;
		sim_nvic_set_line(board, irq, is_line_high(board, irq), board->cpu.now);
		if (!is_idle(board, i))
			next = CYC_MIN(next, uarts->idle_at[i]);
	}
	return next;
}

bool sim_uarts_read(struct sim_board *board, uint32_t address, uint32_t *value)
{
	for (size_t i = 0; i < board->vendor->uart_count; i++) {
		const struct sim_uart_unit *unit = &board->vendor->uarts[i];

		*value = 0;
		if (address == unit->address + unit->layout->status)
			*value = is_idle(board, i) ? unit->layout->idle : unit->layout->busy;
		else if (address != unit->address + unit->layout->data)
			continue;
		if (!is_idle(board, i))
			sim_spin_note_progress(board);
		return true;
	}
	return false;
}

void sim_uarts_written(struct sim_board *board, uint32_t address)
{
	const struct sim_held *held = &board->peripherals.held;
	struct sim_uarts *uarts = &board->peripherals.uarts;

	for (size_t i = 0; i < board->vendor->uart_count; i++) {
		const struct sim_uart_unit *unit = &board->vendor->uarts[i];
		const struct sim_uart_layout *layout = unit->layout;

		if (address == unit->address + layout->control &&
		    control_of(board, unit) & layout->interrupts)
			uarts->interrupting |= 1U << i;
		if (address != unit->address + layout->data ||
		    (control_of(board, unit) & layout->sends) != layout->sends)
			continue;

		/* Its bus is taken to run at the core's clock. */
		const uint64_t divider = sim_held(held, unit->address + layout->divider) & MAX_DIVIDER;

		uarts->idle_at[i] = board->cpu.now + BITS_PER_BYTE * divider * layout->divider_scale / 256;
		sim_uarts_print(board, (uint8_t)sim_held(held, address));
	}
}
