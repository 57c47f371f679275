/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_PROBE_STLINK_H
#define CYC_SIM_PROBE_STLINK_H

#include "sim/probe/usb.h"

#define SIM_STLINK_COMMAND_BYTES 16U
#define SIM_STLINK_MAX_MEMORY_BYTES 6144U
#define SIM_STLINK_V2_ITEMS 64U
#define SIM_STLINK_V3_ITEMS 1227U
#define SIM_STLINK_DP 0xffffU

enum sim_stlink_status {
	SIM_STLINK_BAD_COMMAND = 0x08,
	SIM_STLINK_NO_IDCODE = 0x09,
	SIM_STLINK_BAD_ALIGNMENT = 0x0a,
	SIM_STLINK_NO_POWER_UP = 0x0b,
	SIM_STLINK_AP_WAIT = 0x10, /* then FAULT, no answer and parity */
	SIM_STLINK_DP_WAIT = 0x14, /* the same four */
	SIM_STLINK_BAD_AP = 0x1d,
	SIM_STLINK_NO_SWO = 0x20,
	SIM_STLINK_CLOCK_SET = 0x40,
	SIM_STLINK_BAD_FREQUENCY = 0x41,
	SIM_STLINK_UNKNOWN_COMMAND = 0x42,
	SIM_STLINK_OK = 0x80,
};

enum sim_stlink_mode {
	SIM_STLINK_DFU,
	SIM_STLINK_IDLE,
	SIM_STLINK_DEBUG,
};

/* An ST-Link, as far as its open-source clients know it. It starts in DFU mode, gives up after five WAITs in
 * a row, leaves sticky flags set, rounds the SWO rate and loses SWO bytes silently.
 *
 * What all clients avoid is refused, and counted as a violation: a command that is too new or in the wrong
 * mode, a port that is not open, a bad length or alignment, a command while an answer is unread. A transfer
 * across a 1 KiB boundary is counted but made, since OpenOCD sends such transfers.
 *
 * With --stlink-contrary that transfer is refused too, a list runs only when its results are fetched, a read
 * moves its write address, any command overwrites the last status, the probe clears sticky flags, and
 * leaving debug mode powers the debug port down. */
struct sim_stlink {
	struct sim_usb *usb;
	enum sim_stlink_mode mode;
	uint32_t khz, prescaler;

	uint8_t command[SIM_STLINK_COMMAND_BYTES];
	uint8_t payload[SIM_STLINK_MAX_MEMORY_BYTES + 512];
	size_t payload_size, payload_wanted;
	uint8_t answer[8 * SIM_STLINK_V3_ITEMS + 8];

	uint32_t open_aps; /* a bit each */
	bool has_select;
	uint32_t select;
	uint32_t csw[256]; /* as last written */
	enum sim_stlink_status memory_status;
	uint32_t fault_address;
	size_t items; /* of a list whose results have not been fetched */

	size_t trace_capacity;
	size_t trace_size; /* bytes that have been counted for the host, and not read */
	uint8_t trace[SIM_SWO_BYTES];
};

static inline const struct sim_config *sim_stlink_config(const struct sim_stlink *stlink)
{
	return &stlink->usb->port->board->config;
}

static inline bool sim_stlink_is_v3(const struct sim_stlink *stlink)
{
	return sim_stlink_config(stlink)->probe == SIM_STLINK_V3;
}

/* Whether the firmware is at least this J version of its kind. */
static inline bool sim_stlink_has(const struct sim_stlink *stlink, unsigned v2_since, unsigned v3_since)
{
	return sim_stlink_config(stlink)->stlink_firmware >= (sim_stlink_is_v3(stlink) ? v3_since : v2_since);
}

/* stlink_swd.c */

/* Counts a violation of the protocol, says what it was, and returns status. */
enum sim_stlink_status sim_stlink_refuse(struct sim_stlink *stlink, enum sim_stlink_status status,
					 const char *what);

enum sim_stlink_status sim_stlink_connect(struct sim_stlink *stlink, uint32_t *dpidr);
void sim_stlink_disconnect(struct sim_stlink *stlink);
enum sim_stlink_status sim_stlink_open_ap(struct sim_stlink *stlink, unsigned ap, bool open);

/* A register of an access port, or of SIM_STLINK_DP. */
enum sim_stlink_status sim_stlink_register(struct sim_stlink *stlink, unsigned ap, unsigned address,
					   bool reads, uint32_t *value);

struct sim_stlink_transfer {
	unsigned ap;
	uint32_t csw; /* bits 31:8; 0 for the default */
	uint32_t address;
	size_t length;
	unsigned width; /* in bytes */
	bool reads, stays;
};

/* Sets memory_status and fault_address too. */
enum sim_stlink_status sim_stlink_memory(struct sim_stlink *stlink,
					 const struct sim_stlink_transfer *transfer, uint8_t *bytes);

/* Runs the list in payload, and leaves its results and statuses in answer. */
void sim_stlink_run_list(struct sim_stlink *stlink);

#endif
