/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_CHIP_UART_H
#define CYC_SIM_CHIP_UART_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SIM_MAX_UARTS 8

struct sim_board;

/* Where a kind of UART has its registers, as offsets, and which bits matter. */
struct sim_uart_layout {
	uint8_t data, status, control, divider;
	uint16_t divider_scale; /* a bit takes this many ticks for each 256 in the divider */
	uint32_t sends;         /* in control: all of these turn the transmitter on */
	uint32_t interrupts;    /* in control: any of these asks for an interrupt when it is idle */
	uint32_t idle, busy;    /* what status reads as */
};

struct sim_uart_unit {
	const struct sim_uart_layout *layout;
	uint32_t address;
	uint8_t irq;
};

/* UARTs only send. What they all send goes to standard error, line by line. */
struct sim_uarts {
	uint64_t idle_at[SIM_MAX_UARTS];
	uint32_t interrupting; /* one bit for each that has ever asked for interrupts */
	char line[160];
	size_t length;
};

uint64_t sim_uarts_sync(struct sim_board *board);

/* False for an address that is not a UART's status or data. */
bool sim_uarts_read(struct sim_board *board, uint32_t address, uint32_t *value);
void sim_uarts_written(struct sim_board *board, uint32_t address);

void sim_uarts_print(struct sim_board *board, uint8_t byte);
void sim_uarts_flush(struct sim_board *board);

#endif
