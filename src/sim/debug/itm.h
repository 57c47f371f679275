/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_DEBUG_ITM_H
#define CYC_SIM_DEBUG_ITM_H

#include <stdbool.h>
#include <stdint.h>

enum sim_trace_event {
	SIM_TRACE_ENTER = 1,
	SIM_TRACE_EXIT,
	SIM_TRACE_RESUME
};

struct sim_board;

/* The ITM, and the TPIU that sends its bytes out on the SWO pin. Times are in core ticks.
 *
 * The TPIU starts in Manchester mode with its formatter on. Bytes come out as junk if the probe's mode
 * differs or its rate is over 3% off. A packet that does not fit the FIFO is dropped, and an overflow packet
 * follows.
 *
 * A match packet has the time at which its instruction starts. "Enter" has the time of the handler's first
 * instruction, "exit" that of the end of its last, and "return" comes 10 cycles later. A timestamp that has
 * to wait for room in the FIFO is marked as delayed. */
struct sim_itm {
	uint32_t tcr, ter, tpr;
	bool locked;
	uint32_t cspsr, acpr, sppr, ffcr;

	double drained;       /* when the FIFO will be empty */
	bool overflowed;      /* an overflow packet waits for room */
	bool unstamped;       /* packets wait for their timestamp */
	uint64_t packet_tick; /* of the first of those */
	uint64_t stamp_tick;  /* of the latest timestamp */
	uint8_t frame[14];    /* data for the formatter's next frame */
	unsigned frame_size;
};

void sim_itm_clear(struct sim_board *board);

/* Packets from the DWT. size is 1, 2 or 4 bytes. */
void sim_itm_hardware(struct sim_board *board, unsigned id, uint32_t value, unsigned size);
/* A PC sample has the time of its own cycle, as on silicon, though that may lie inside an instruction. */
void sim_itm_sample(struct sim_board *board, uint64_t tick, uint32_t value, unsigned size);
void sim_itm_exception(struct sim_board *board, unsigned number, enum sim_trace_event event);
void sim_itm_synchronise(struct sim_board *board);

/* Sends whatever has become due, before the probe looks at its buffer. */
void sim_itm_flush(struct sim_board *board);

/* Addresses of the ITM and the TPIU. */
uint32_t sim_itm_read(struct sim_board *board, uint32_t address);
void sim_itm_write(struct sim_board *board, uint32_t address, uint32_t value, unsigned size,
		   bool by_debugger);

#endif
