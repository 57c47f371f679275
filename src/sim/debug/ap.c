/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/debug/port.h"

enum {
	CSW = 0,
	TAR = 4,
	DRW = 0xc,
	BD0 = 0x10,
	BASE = 0xf8,
	IDR = 0xfc
};

#define CSW_INCREMENT 0x10U
#define CSW_PACKED 0x20U
#define CSW_DEVICE_ENABLED 0x40U
#define CSW_CACHEABLE (1U << 27)
#define STALE_RAM 0xa5a5a5a5U
#define CSW_MASTER_DEBUG (1U << 29)
#define V6_REGISTERS 0xd00U
#define NRF_CTRL_AP 1U

/* The core behind the selected access port, or -1. *offset is that of an ADIv5 register. */
static int locate(const struct sim_port *port, unsigned request, uint32_t *offset)
{
	uint32_t select = port->dp->select;
	int core = (int)(port->dp - port->dps);

	if (sim_dp_version(port) >= 3) {
		*offset = ((select & 0xff0) | (request & SIM_ADDRESS)) - V6_REGISTERS;
		return select >> 12 == 2 ? 0 : select >> 12 == 4 ? 1 : -1;
	}
	*offset = (select & 0xf0) | (request & SIM_ADDRESS);
	return select >> 24 == port->board->config.ap && core < 2 ? core : -1;
}

static bool is_memory_access(uint32_t offset)
{
	return offset >= DRW && offset < BD0 + 0x10;
}

static uint32_t address_of(const struct sim_mem_ap *ap, uint32_t offset)
{
	return offset == DRW ? ap->tar : (ap->tar & ~0xfU) + offset - BD0;
}

bool sim_ap_stalls(struct sim_port *port, unsigned request)
{
	uint32_t offset;
	int core = port->board->config.sleep_bus == SIM_BUS_WAITS ? locate(port, request, &offset) : -1;

	if (core < 0 || !is_memory_access(offset))
		return false;
	sim_board_run(port->cores[core], port->ns);
	return sim_bus_stalls(port->cores[core], address_of(&port->dp->aps[core], offset));
}

static bool access_memory(struct sim_port *port, int core, uint32_t offset, bool is_read, uint32_t *data)
{
	struct sim_board *board = port->cores[core];
	struct sim_mem_ap *ap = &port->dp->aps[core];
	uint32_t address = address_of(ap, offset), size = offset == DRW ? 1U << (ap->csw & 3) : 4;
	uint32_t block = board->core->increment_block - 1;

	sim_board_run(board, port->ns);
	if (board->config.wipe_at && port->board->truth.counts[SIM_TRANSFERS] >= board->config.wipe_at) {
		sim_board_wipe(board, SIM_WIPE_UNITS);
		board->config.wipe_at = 0;
	}
	if (board->config.locked || sim_chance(&port->random, port->board->config.fault))
		return false;
	if (!(is_read ? sim_bus_read(board, address, ap->csw & CSW_MASTER_DEBUG, data)
		      : sim_bus_write(board, address, size, *data)))
		return false;
	if (is_read && board->config.data_cache && !(ap->csw & CSW_CACHEABLE) &&
	    address >> 29 == SIM_RAM_START >> 29)
		*data = STALE_RAM;
	if (offset == DRW && ap->csw & CSW_INCREMENT)
		ap->tar = (ap->tar & ~block) | ((ap->tar + size) & block);
	return true;
}

/* The identification registers of an ADIv6 component, whose 4 KiB page holds address. */
static uint32_t identify(uint32_t address, uint32_t architecture)
{
	static const uint32_t ids[] = { 0x04, 0, 0, 0, 0xe3, 0xb9, 0x0b, 0, 0x0d, 0x90, 0x05, 0xb1 };

	address &= 0xfff;
	if (address == 0xfbc)
		return architecture;
	return address >= 0xfd0 ? ids[(address - 0xfd0) / 4] : 0;
}

static uint32_t read_register(const struct sim_port *port, int core, uint32_t offset)
{
	const struct sim_board *board = port->cores[core];
	const struct sim_mem_ap *ap = &port->dp->aps[core];
	bool is_v6 = sim_dp_version(port) >= 3;

	switch (offset) {
	case CSW:
		return ap->csw | (board->config.locked ? 0 : CSW_DEVICE_ENABLED);
	case TAR:
		return ap->tar;
	case BASE:
		return 0xe00ff003;
	case IDR:
		return is_v6 ? 0x34770008 : board->core->ap_idr;
	default:
		return is_v6 ? identify(offset + V6_REGISTERS, 0x47700a17) : 0;
	}
}

/* ADIv6's top ROM table, and Nordic's control port. No other port is there, which reads as zero. */
static uint32_t read_elsewhere(const struct sim_port *port, uint32_t offset)
{
	uint32_t select = port->dp->select;

	if (sim_dp_version(port) >= 3) {
		offset += V6_REGISTERS;
		return select >> 12  ? 0
		       : offset == 0 ? 0x2003
		       : offset == 4 ? 0x4003
				     : identify(offset, 0x47700af7);
	}
	if (port->board->chip->family != SIM_NRF || select >> 24 != NRF_CTRL_AP)
		return 0;
	return offset == IDR ? 0x02880000 : offset == 0xc && !port->board->config.locked;
}

bool sim_ap_access(struct sim_port *port, unsigned request, uint32_t *data)
{
	uint32_t offset;
	int core = locate(port, request, &offset);

	if (core >= 0 && is_memory_access(offset))
		return access_memory(port, core, offset, request & SIM_READ, data);
	if (request & SIM_READ) {
		*data = core < 0 ? read_elsewhere(port, offset) : read_register(port, core, offset);
	} else if (core >= 0 && offset == TAR) {
		port->dp->aps[core].tar = *data;
	} else if (core >= 0 && offset == CSW) {
		/* There are no packed transfers, and none wider than a word. */
		port->dp->aps[core].csw = (*data & 0xff000000) |
					  (*data & CSW_PACKED ? 0 : *data & CSW_INCREMENT) |
					  CYC_MIN(*data & 7, 2);
	}
	return true;
}
