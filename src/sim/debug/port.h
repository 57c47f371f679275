/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_DEBUG_PORT_H
#define CYC_SIM_DEBUG_PORT_H

#include "sim/board.h"

/* A request as CMSIS-DAP writes it, and as bits 1 to 4 of the wire's. */
enum {
	SIM_AP = 1,
	SIM_READ = 2,
	SIM_ADDRESS = 0xc,
	SIM_RDBUFF = SIM_READ | 0xc
};
enum sim_ack {
	SIM_OK = 1,
	SIM_WAIT = 2,
	SIM_FAULT = 4,
	SIM_SILENT = 7
};

struct sim_mem_ap {
	uint32_t csw, tar;
};

struct sim_dp {
	uint32_t ctrl_stat, select, rdbuff, resend;
	double powered_at;
	struct sim_mem_ap aps[2]; /* by core */
};

enum sim_wire_state {
	SIM_WIRE_JTAG,
	SIM_WIRE_DORMANT,
	SIM_WIRE_CONFUSED, /* waits for a line reset */
	SIM_WIRE_RESET,    /* waits for the idle clocks after one */
	SIM_WIRE_IDLE,
	SIM_WIRE_PACKET,
};

struct sim_wire {
	enum sim_wire_state state;
	unsigned ones, since_reset; /* clocks */
	uint64_t history[3]; /* the latest bits from the host, the newest at the top of the last word */
	unsigned position, request;
	enum sim_ack ack;
	uint64_t data;
};

/* The target as a probe sees it: the SWD wire, the debug ports and the cores behind them. */
struct sim_port {
	double ns;               /* virtual time; the cores are run up to it when they are touched */
	double clock_ns;         /* one SWD clock */
	struct sim_board *board; /* the core that runs the image */
	struct sim_board *cores[2];
	struct sim_wire wire;
	struct sim_dp dps[3]; /* an RP2040 has one for each core, and the rescue port */
	struct sim_dp *dp;    /* the selected one, or NULL */
	bool needs_dpidr;
	unsigned link_drops;
	struct cyc_random random;
	struct sim_swo swo;
};

/* dp.c */
int sim_port_open(struct sim_port *port, const struct sim_config *config, struct cyc_error *err);
void sim_port_close(struct sim_port *port);

/* Lets time pass for every core. */
void sim_port_run(struct sim_port *port, double ns);
void sim_port_hold_reset(struct sim_port *port, bool held);
size_t sim_port_take_swo(struct sim_port *port, uint8_t *bytes, size_t max);

/* False while the target has no power; after a loss of power the port is as new. */
bool sim_dp_is_alive(struct sim_port *port);
unsigned sim_dp_version(const struct sim_port *port);
void sim_dp_line_reset(struct sim_port *port);
bool sim_dp_detects_overrun(const struct sim_port *port);

/* The two halves of a transfer. A write's data follows only an OK, or TARGETSEL. */
enum sim_ack sim_dp_request(struct sim_port *port, unsigned request, uint32_t *data);
void sim_dp_write(struct sim_port *port, unsigned request, uint32_t data);
void sim_dp_bad_parity(struct sim_port *port);

/* ap.c: the register that SELECT and a request name. False on a bus error. */
bool sim_ap_stalls(struct sim_port *port, unsigned request);
bool sim_ap_access(struct sim_port *port, unsigned request, uint32_t *data);

/* wire.c */

/* One clock. Returns the level that the target leaves on the line after the rising edge. */
bool sim_wire_clock(struct sim_port *port, bool driven, bool level);

/* A whole transfer at once. data_phase: the probe keeps it after WAIT and FAULT. */
enum sim_ack sim_wire_transfer(struct sim_port *port, unsigned request, uint32_t *data, bool data_phase);

#endif
