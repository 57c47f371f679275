/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/debug/port.h"

#include <string.h>

#define ORUNDETECT 1U
#define STICKYORUN 2U
#define STICKYERR 0x20U
#define READOK 0x40U
#define WDATAERR 0x80U
#define STICKY (STICKYORUN | STICKYERR | WDATAERR)
#define CDBGPWRUPREQ (1U << 28)
#define POWER_REQUESTS 0x54000000U
#define POWER_UP_NS 30000
#define JUNK 0xdeadbeefU

enum {
	DPIDR = 0,
	ABORT = 0,
	CTRL_STAT = 4,
	SELECT = 8,
	RESEND = 8,
	TARGETSEL = 0xc
};

static uint32_t dpidr_of(const struct sim_board *board)
{
	return board->chip->dpidr ? board->chip->dpidr : board->core->dpidr;
}

unsigned sim_dp_version(const struct sim_port *port)
{
	return dpidr_of(port->board) >> 12 & 0xf;
}

static bool is_multidrop(const struct sim_port *port)
{
	return port->board->chip->family == SIM_RP && sim_dp_version(port) == 2;
}

int sim_port_open(struct sim_port *port, const struct sim_config *config, struct cyc_error *err)
{
	struct sim_config parked = *config;

	port->clock_ns = 1000;
	port->random.state = ~(config->seed * SIM_MAX_BOARDS + config->index);
	port->swo.limit = (double)config->swo_limit_hz;
	port->swo.random.state = cyc_random_next(&port->random);
	if (sim_board_new(&port->board, config, err))
		return err->status;
	port->board->swo = &port->swo;
	port->cores[config->firmware_core] = port->board;
	if (port->board->chip->family != SIM_RP)
		return 0;
	parked.elf = parked.secure = parked.task_var = NULL;
	parked.watches.count = parked.regions.count = 0;
	parked.load_offset = 0;
	parked.start_halted = false;
	return sim_board_new(&port->cores[!config->firmware_core], &parked, err);
}

void sim_port_close(struct sim_port *port)
{
	sim_board_free(port->cores[0]);
	sim_board_free(port->cores[1]);
}

void sim_port_run(struct sim_port *port, double ns)
{
	port->ns = CYC_MAX(port->ns, ns);
	for (size_t i = 0; i < CYC_COUNT(port->cores) && port->cores[i]; i++)
		sim_board_run(port->cores[i], port->ns);
}

void sim_port_hold_reset(struct sim_port *port, bool held)
{
	sim_port_run(port, port->ns);
	for (size_t i = 0; i < CYC_COUNT(port->cores) && port->cores[i]; i++)
		sim_board_hold_reset(port->cores[i], held);
}

size_t sim_port_take_swo(struct sim_port *port, uint8_t *bytes, size_t max)
{
	struct sim_board *board = port->board;

	sim_port_run(port, port->ns);
	sim_itm_flush(board);
	return sim_swo_take(&port->swo, board->cpu.now, board->config.swo_loss, bytes, max);
}

bool sim_dp_is_alive(struct sim_port *port)
{
	struct sim_board *board = port->board;

	if (board->config.deep_sleep == SIM_DEEP_DROPS_LINK)
		sim_board_run(board, port->ns);
	if (port->link_drops != board->link_drops) {
		port->link_drops = board->link_drops;
		memset(port->dps, 0, sizeof(port->dps));
		port->dp = NULL;
		port->wire = (struct sim_wire){ .state = board->chip->family == SIM_RP ? SIM_WIRE_DORMANT
										       : SIM_WIRE_JTAG };
	}
	return !board->link_down;
}

void sim_dp_line_reset(struct sim_port *port)
{
	/* Until TARGETSEL, all the ports of a multi-drop wire would answer at once. */
	port->dp = is_multidrop(port) ? NULL : port->dps;
	port->needs_dpidr = true;
	if (sim_dp_version(port) >= 3)
		port->dps[0].select &= ~0xfU;
}

bool sim_dp_detects_overrun(const struct sim_port *port)
{
	return port->dp && port->dp->ctrl_stat & ORUNDETECT;
}

static unsigned bank_of(const struct sim_port *port)
{
	return port->dp->select & (sim_dp_version(port) >= 2 ? 0xf : 1);
}

static bool is_powered(const struct sim_port *port)
{
	return port->dp->ctrl_stat & CDBGPWRUPREQ && port->ns >= port->dp->powered_at;
}

static uint32_t read_dp(const struct sim_port *port, unsigned address)
{
	const struct sim_dp *dp = port->dp;
	uint32_t instance = dp == &port->dps[2] ? 0xf : (uint32_t)(dp - port->dps), bank = bank_of(port);
	uint32_t acknowledged = port->ns >= dp->powered_at ? (dp->ctrl_stat & POWER_REQUESTS) << 1 : 0;
	/* DPIDR, DPIDR1, BASEPTR0; and CTRL/STAT, DLCR, TARGETID, DLPIDR. */
	const uint32_t at_0[16] = { dpidr_of(port->board), 20, 1 };
	const uint32_t at_4[16] = { dp->ctrl_stat | acknowledged, 0x40, port->board->chip->target_id | 1,
				    instance << 28 | 1 };

	if (address == DPIDR)
		return at_0[sim_dp_version(port) >= 3 ? bank : 0];
	if (address == CTRL_STAT)
		return at_4[bank];
	return address == RESEND ? dp->resend : dp->rdbuff;
}

static void access_ap(struct sim_port *port, unsigned request, uint32_t *data)
{
	if (!is_powered(port) || !sim_ap_access(port, request, data)) {
		port->dp->ctrl_stat |= STICKYERR;
		port->board->truth.counts[SIM_BUS_ERRORS]++;
		*data = JUNK;
	}
}

static enum sim_ack acknowledge(struct sim_port *port, unsigned request)
{
	bool never_refused =
		request == (SIM_READ | DPIDR) || request == ABORT || request == (SIM_READ | CTRL_STAT);

	if (never_refused)
		return SIM_OK;
	if (port->dp->ctrl_stat & STICKY)
		return SIM_FAULT;
	if (sim_chance(&port->random, port->board->config.wait) ||
	    (request & SIM_AP && sim_ap_stalls(port, request))) {
		port->board->truth.counts[SIM_WAITS]++;
		return SIM_WAIT;
	}
	return SIM_OK;
}

/* Above the clock that the wires can take, some requests arrive damaged: more, the further above. */
static bool is_spoilt(struct sim_port *port)
{
	const double max_hz = (double)port->board->config.max_swd_hz, hz = 1e9 / port->clock_ns;

	return max_hz > 0 && hz > max_hz + 1 && sim_chance(&port->random, 0.1 * hz / max_hz);
}

enum sim_ack sim_dp_request(struct sim_port *port, unsigned request, uint32_t *data)
{
	struct sim_dp *dp = port->dp;

	port->board->truth.counts[SIM_TRANSFERS]++;
	if (!dp || is_spoilt(port) || (port->needs_dpidr && request != (SIM_READ | DPIDR)))
		return SIM_SILENT;
	port->needs_dpidr = false;

	enum sim_ack ack = acknowledge(port, request);

	if (ack != SIM_OK && dp->ctrl_stat & ORUNDETECT)
		dp->ctrl_stat |= STICKYORUN;
	if (request == SIM_RDBUFF || (request & SIM_AP && request & SIM_READ))
		dp->ctrl_stat = (dp->ctrl_stat & ~READOK) | (ack == SIM_OK ? READOK : 0);
	if (ack != SIM_OK || !(request & SIM_READ))
		return ack;
	*data = request & SIM_AP ? dp->rdbuff : read_dp(port, request & SIM_ADDRESS);
	if (request & SIM_AP || request == SIM_RDBUFF)
		dp->resend = *data;
	if (request & SIM_AP)
		access_ap(port, request, &dp->rdbuff);
	return ack;
}

static void select_target(struct sim_port *port, uint32_t value)
{
	uint32_t instance = value >> 28;

	if (!port->needs_dpidr || sim_dp_version(port) < 2)
		return;
	port->dp = NULL;
	if ((value & 0x0fffffff) != (port->board->chip->target_id | 1))
		return;
	if (!instance || (is_multidrop(port) && (instance == 1 || instance == 0xf)))
		port->dp = &port->dps[CYC_MIN(instance, 2)];
}

static void write_ctrl_stat(struct sim_port *port, uint32_t value)
{
	struct sim_dp *dp = port->dp;

	if (value & ~dp->ctrl_stat & CDBGPWRUPREQ) {
		dp->powered_at = port->ns + POWER_UP_NS;
		if (dp == &port->dps[2]) {
			sim_port_hold_reset(port, true);
			sim_port_hold_reset(port, false);
		}
	}
	dp->ctrl_stat = (dp->ctrl_stat & (STICKY | READOK)) | (value & (POWER_REQUESTS | ORUNDETECT));
	port->board->port_powered = value & POWER_REQUESTS;
}

void sim_dp_write(struct sim_port *port, unsigned request, uint32_t data)
{
	struct sim_dp *dp = port->dp;

	if (request == TARGETSEL) {
		select_target(port, data);
	} else if (request & SIM_AP) {
		access_ap(port, request, &data);
		/* A read that was not collected before the write is lost. */
		dp->rdbuff = JUNK;
	} else if (request == ABORT) {
		dp->ctrl_stat &= ~((data & 4 ? STICKYERR : 0) | (data & 8 ? WDATAERR : 0) |
				   (data & 0x10 ? STICKYORUN : 0));
	} else if (request == SELECT) {
		dp->select = data;
	} else if (!bank_of(port)) {
		write_ctrl_stat(port, data);
	}
}

void sim_dp_bad_parity(struct sim_port *port)
{
	if (port->dp)
		port->dp->ctrl_stat |= WDATAERR;
}
